// Real exchanges that other projects recorded. They are not ours to ship, so RECORDINGS names their folder.
import { readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { findRefusal } from "../../src/deepseek/rules.js";
import { LOOPS, play, spyTool } from "../helpers.js";

const folder = process.env.RECORDINGS;
const exchanges = (folder ? readdirSync(folder) : [])
  .filter((file) => file.endsWith(".jsonl"))
  .flatMap((file) => readFileSync(join(folder, file), "utf8").trim().split("\n"))
  .map((line) => JSON.parse(line));

/** The plainest reading of a body, to hold ours against. */
function plainReading({ body, contentType }) {
  const pieces = contentType.includes("event-stream") ? body.match(/(?<=^data: )\{.*/gm) : [body];
  const choices = pieces.flatMap((piece) => JSON.parse(piece).choices);
  const deltas = choices.map((choice) => choice.delta ?? choice.message);
  const calls = [];
  for (const { index, id, function: part } of deltas.flatMap((delta) => delta.tool_calls ?? [])) {
    (calls[index] ??= { id, name: part.name, text: "" }).text += part.arguments;
  }
  const all = (key) => deltas.map((delta) => delta[key] ?? "").join("");
  return {
    text: all("content"),
    reasoning: all("reasoning_content"),
    calls,
    cut: choices.at(-1).finish_reason === "length",
  };
}

(folder ? describe : describe.skip)("real traffic", () => {
  test("all 88 exchanges are there", () => expect(exchanges).toHaveLength(88));

  for (const exchange of exchanges) {
    const { source, request, status, body } = exchange;

    test.each(LOOPS)(`%s reads ${source}`, async (_, run) => {
      const expected = status === 200 ? plainReading(exchange) : undefined;
      const spies = [...new Set(expected?.calls.map(({ name }) => name))].map((name) => spyTool(name));
      const { error, messages } = await play(run, request?.stream, [{ status, body }, "done"], {
        tools: spies.map(({ spy }) => spy),
      });
      if (!expected) return expect(error.message).toContain(JSON.parse(body).error.message);

      const reply = expected.cut ? error.partial : messages[1];
      const runnable = expected.cut ? [] : expected.calls;
      expect(error?.code).toBe(expected.cut ? "cut_reply" : undefined);
      expect([reply.content, reply.additional_kwargs.reasoning_content ?? ""]).toEqual([
        expected.text,
        expected.reasoning,
      ]);
      expect(reply.tool_calls).toEqual(
        runnable.map(({ id, name, text }) => ({ type: "tool_call", id, name, args: JSON.parse(text) })),
      );
      expect(spies.flatMap(({ runs }) => runs)).toHaveLength(runnable.length);
      return expect(reply.usage_metadata.total_tokens).toBeGreaterThan(0);
    });

    if (!request || status === 401) continue;
    test(`the fake server judges as DeepSeek did: ${source}`, () => {
      const models = ["deepseek-chat", "deepseek-reasoner", "deepseek-v4-flash"];
      expect(findRefusal(request, models) === undefined).toBe(status === 200);
    });
  }
});
