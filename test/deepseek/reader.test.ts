import fc from "fast-check";
import { ChunkParser } from "../../src/deepseek/reader.js";
import { finishReply } from "../../src/deepseek/finish.js";
import { ResponseReader } from "../../src/deepseek/reader.js";
import { Reply } from "../../src/deepseek/reply.js";
import { ToolLoopError } from "../../src/errors.js";
import { tryParse } from "../../src/support/json.js";
import { DONE, event } from "../helpers.js";
import { seeded } from "../seeded.js";

function read(pieces) {
  const reply = new Reply();
  const reader = new ResponseReader(reply, (text) => text);
  try {
    for (const piece of pieces) if (reader.receive(piece)) break;
    reader.end();
    const { content, additional_kwargs, tool_calls } = finishReply(reply, {
      messageId: "m",
      history: [],
    });
    return { content, reasoning: additional_kwargs.reasoning_content ?? "", args: tool_calls[0]?.args };
  } catch (error) {
    if (error instanceof ToolLoopError) return error.code;
    throw error;
  }
}

const token = fc.oneof(
  fc.string({ unit: "binary", maxLength: 4 }),
  fc.constantFrom('"', "\\", "content", '","x":"', "\n\ndata: ", "中", "😀"),
);
const tokens = fc.array(token, { maxLength: 6 });
const streams = fc
  .record({ reasoning: tokens, text: tokens, value: token, newline: fc.constantFrom("\n", "\r\n", "\r") })
  .map(({ reasoning, text, value, newline }) => {
    const events = [
      ...reasoning.map((each) => event({ content: null, reasoning_content: each })),
      ...text.map((each) => event({ content: each })),
      event({ tool_calls: [{ index: 0, id: "a", function: { name: "f" } }] }),
      ...JSON.stringify({ value })
        .split("")
        .map((each) => event({ tool_calls: [{ index: 0, function: { arguments: each } }] })),
      event({}, "tool_calls"),
      DONE,
    ];
    return {
      bytes: Buffer.from(events.join("").replaceAll("\n", newline)),
      meant: { content: text.join(""), reasoning: reasoning.join(""), args: { value } },
    };
  });

test("splitting a stream at any bytes changes nothing", () => {
  fc.assert(
    fc.property(streams, fc.array(fc.nat()), ({ bytes, meant }, points) => {
      const cuts = [0, ...points.map((point) => point % bytes.length).toSorted((a, b) => a - b)];
      expect(read(cuts.map((cut, index) => bytes.subarray(cut, cuts[index + 1])))).toEqual(meant);
      expect(read([...bytes].map((byte) => Uint8Array.of(byte)))).toEqual(meant);
    }),
    seeded(100),
  );
});

test("a stream that stops at any byte is whole or an error", () => {
  fc.assert(
    fc.property(streams, fc.nat(), ({ bytes, meant }, point) => {
      expect([meant, "broken_reply"]).toContainEqual(read([bytes.subarray(0, point % bytes.length)]));
    }),
    seeded(300),
  );
});

test("fields of any type give a reply or a typed error", () => {
  const or = (arbitrary) => fc.oneof({ weight: 4, arbitrary }, fc.jsonValue({ maxDepth: 1 }));
  const some = (fields) => or(fc.record(fields, { requiredKeys: [] }));
  const text = or(token);
  const call = some({ index: or(fc.nat(2)), id: text, function: some({ name: text, arguments: text }) });
  const delta = some({ content: text, reasoning_content: text, tool_calls: or(fc.array(call, { maxLength: 3 })) });
  const choice = some({ delta, message: delta, logprobs: text, finish_reason: or(fc.constant("stop")) });
  const chunk = some({
    choices: or(fc.array(choice, { maxLength: 1 })),
    usage: some({ prompt_tokens: text }),
    model: text,
  });
  fc.assert(
    fc.property(fc.array(chunk, { maxLength: 4 }), (chunks) => {
      const outcome = read(chunks.map((each) => Buffer.from(`data: ${JSON.stringify(each)}\n\n`)));
      expect(typeof (outcome.content ?? outcome)).toBe("string");
    }),
    seeded(500),
  );
});

test("ChunkParser agrees with JSON.parse, whatever stands where the token was", () => {
  const literal = fc.oneof(
    token.map((each) => JSON.stringify(each)),
    token.map((each) => `"${each}"`),
    fc.constantFrom("null", '"a","content":"b"', '"\\u4e2d"', ""),
  );
  const frame = fc.constantFrom(
    (value) => `{"choices":[{"delta":{"content":${value}}}]}`,
    (value) => `{"content":${value},"choices":[{"delta":{"content":"中"}}]}`,
    (value) => `{"choices":[{"delta":{"content":${value},"content":"中"}}]}`,
    (value) => `{"choices": [{"delta": {"reasoning_content": ${value}, "content": ""}}]}`,
  );
  fc.assert(
    fc.property(frame, fc.array(literal, { maxLength: 12 }), (around, literals) => {
      const parser = new ChunkParser();
      for (const json of literals.map(around)) expect(parser.parse(json)).toEqual(tryParse(json));
    }),
    seeded(500),
  );
});
