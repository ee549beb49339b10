import { ToolLoopError } from "deepseek-tool-loop";
import { formatMessages } from "deepseek-tool-loop/testing";
import fc from "fast-check";
import { MODES, play, toolOf } from "../helpers.js";
import { seeded } from "../seeded.js";

const call = fc.record({
  name: fc.constantFrom("read", "write", "WRITE", "fails", "unknown"),
  args: fc.constantFrom("{}", "", '{"a":1}', '{"a":', '{"a":9007199254740993}'),
  id: fc.constantFrom(undefined, "", "x", "y", "call_renamed_1"),
});
const reply = fc.record({
  reasoning: fc.string({ unit: "grapheme" }),
  calls: fc.array(call, { minLength: 1, maxLength: 4 }),
  finishReason: fc.oneof(
    { weight: 8, arbitrary: fc.constant(undefined) },
    fc.constantFrom("length", "aborted", "stop"),
  ),
});
const fault = fc.constantFrom(
  { status: 429, error: "busy" },
  { status: 200, error: "busy" },
  { status: 422, error: "no" },
  { text: "" },
  { text: "half", disconnect: true },
);
const script = fc.array(fc.oneof({ weight: 3, arbitrary: reply }, fault), { maxLength: 6 });

/** Written apart from checkMessages, which the fake server shares with the client. */
function expectEachCallAnsweredOnce(messages) {
  const open = [];
  const seen = new Set([""]);
  for (const message of messages) {
    if (message.tool_call_id !== undefined) expect(message.tool_call_id).toBe(open.shift());
    else expect(open).toEqual([]);
    for (const { id } of message.tool_calls ?? []) {
      expect(seen.has(id)).toBe(false);
      seen.add(id);
      open.push(id);
    }
  }
  expect(open).toEqual([]);
}

test("any script and abort point: requests are acceptable, no tool runs twice, and all four modes agree", () =>
  fc.assert(
    fc.asyncProperty(script, fc.nat(12), async (steps, abortAt) => {
      const outcomes = [];
      for (const [, run, streamed] of MODES) {
        const controller = new AbortController();
        let moments = 0;
        const mayAbort = () => moments++ === abortAt && controller.abort();
        const ran = [];
        const note = (_args, { toolCall }) => ran.push(toolCall.id) && "ok";
        const tools = [
          toolOf("read", note, { readOnly: true }),
          toolOf("write", (...given) => (mayAbort(), note(...given))),
          toolOf("fails", (...given) => Promise.reject(note(...given))),
        ];
        const aborting = [...steps, "done"].map((step) => () => (mayAbort(), step));
        const { error, messages, fake, model } = await play(run, streamed, aborting, {
          tools,
          signal: controller.signal,
          fields: { retryDelay: 0 },
        });

        expect(error === undefined || error instanceof ToolLoopError).toBe(true);
        expect(error?.status).not.toBe(400);
        expect(new Set(ran).size).toBe(ran.length);
        await model
          .invoke(messages, { maxRetries: 0 })
          .catch((refusal) => expect(refusal.code).not.toBe("invalid_history"));
        for (const request of fake.requests) expectEachCallAnsweredOnce(request.messages);
        outcomes.push({ code: error?.code, ran, conversation: formatMessages(messages, { reasoning: true }) });
        await fake.close();
      }
      expect(outcomes).toEqual(Array(4).fill(outcomes[0]));
    }),
    seeded(60),
  ));
