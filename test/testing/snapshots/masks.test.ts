import { AIMessage, HumanMessage, SystemMessage, ToolMessage } from "@langchain/core/messages";
import { createMessageSerializer, formatMessages } from "deepseek-tool-loop/testing";
import fc from "fast-check";
import { randomUUID } from "node:crypto";
import { format, plugins as stock } from "pretty-format";
import { seeded } from "../../seeded.js";

const mask = ["uuid", "time", /ORD-\d+/, /\b1\d{12}\b/];
const masked = (text, list = mask) => JSON.parse(formatMessages([text], { mask: list }).slice("user: ".length));

function order(day = "2027-01-02", number = Math.floor(Math.random() * 1e6)) {
  const [id, other, callId] = [randomUUID(), randomUUID(), randomUUID()];
  const args = { id, at: Date.now(), stock: { [other]: 2, [id]: 1 } };
  return [
    new SystemMessage(`Today is ${day}.`),
    new AIMessage({ content: "", tool_calls: [{ id: callId, name: "order", args }] }),
    new ToolMessage({ tool_call_id: callId, content: `ORD-${number} for ${id}\nat ${day}T08:00:01.250Z on ${day}` }),
  ];
}

test("equal values stay equal, and different ones stay different", () => {
  expect(`\n${formatMessages(order(), { mask })}`).toBe(`
system: "Today is <time 1>."
assistant:
  call #1 order({"at": "(number) <pattern2 1>", "id": "<uuid 1>", "stock": {"<uuid 1>": 1, "<uuid 2>": 2}})
tool #1 order:
  "<pattern 1> for <uuid 1>"
  "at <time 2> on <time 1>"`);
});

test.each([
  ["2027-01-02T08:00", "<time 1>"],
  ["2027-01-02 08:00:01.123456+08:00.", "<time 1>."],
  ["今天是2027-01-02，现在08:00:01", "今天是<time 1>，现在<time 2>"],
  ["08:00:00-09:30:00", "<time 1>-<time 2>"],
  ["log-2027-01-02T08:00:00-0500.txt", "log-<time 1>.txt"],
  ["order_550E8400-E29B-41D4-A716-446655440000", "order_<uuid 1>"],
  [
    "open 09:00 to 17:00, part 1234-56-78, 12:34:56:78:90:12",
    "open 09:00 to 17:00, part 1234-56-78, 12:34:56:78:90:12",
  ],
  ["<uuid 1> is not 550e8400-e29b-41d4-a716-446655440000", "<uuid 1> is not <uuid 2>"],
])("%j prints as %j", (text, expected) => expect(masked(text)).toBe(expected));

test("a pattern may have any flags, match nothing, or match inside a placeholder", () => {
  const sticky = /ord-\d/giy;
  sticky.lastIndex = 3;
  expect(masked("ORD-1 2027-01-02 ord-1 7", ["time", sticky, /\d*/])).toBe(
    "<pattern 1> <time 1> <pattern 2> <pattern2 1>",
  );
});

test("two texts print alike exactly when one is the other with its values renamed", () => {
  const picks = fc.array(fc.nat(2), { minLength: 3, maxLength: 3 });
  const values = fc.uniqueArray(
    fc.oneof(
      fc.uuid(),
      fc.nat(3).map((n) => `<uuid ${n}>`),
    ),
    { minLength: 3, maxLength: 3 },
  );
  const text = (chosen, from) => masked(chosen.map((index) => from[index]).join(" "));
  const pattern = (chosen) => chosen.map((index) => chosen.indexOf(index)).join();
  fc.assert(
    fc.property(picks, values, picks, values, (a, aValues, b, bValues) => {
      expect(text(a, aValues) === text(b, bValues)).toBe(pattern(a) === pattern(b));
    }),
    seeded(300),
  );
});

test("the serializer masks a run's answer with the numbers of its messages, and nothing without a mask", () => {
  const [first, second] = [randomUUID(), randomUUID()];
  const result = { answer: `It is ${second}.`, messages: [new HumanMessage(`${first} or ${second}?`)] };
  const print = (options) => format(result, { plugins: [createMessageSerializer(options)] });
  expect(print({ mask })).toMatch(/"answer": "It is <uuid 1>\.",[^]*user: "<uuid 2> or <uuid 1>\?"/);
  expect(print({})).toMatch(new RegExp(`${second}[^]*${first}`));
});

test("the matcher takes a mask, and names the one that it needs", () => {
  const [today, tomorrow] = [order("2027-01-02", 123), order("2027-01-03", 456)];
  tomorrow[1].tool_calls[0].args.at = 1_700_000_000_000;
  expect(today).toBeSameConversation(tomorrow, { mask });
  expect(() => expect(today).toBeSameConversation(tomorrow, { mask: ["time"] })).toThrow(
    String.raw`pass mask: ["time", "uuid", /ORD-\d+/, /\b1\d{12}\b/].`,
  );
  tomorrow[2].content += " twice";
  expect(() => expect(today).toBeSameConversation(tomorrow)).not.toThrow("mask");
  expect(today).not.toBeSameConversation(tomorrow, { mask });
});

test.each([
  [{ mask: "uuid" }, "mask must be an array"],
  [{ mask: ["ORD-\\d+"] }, "not ORD-"],
  [{ masks: ["uuid"] }, 'no option "masks"'],
])("%j is refused", (options, words) => {
  expect(() => createMessageSerializer(options)).toThrow(words);
  expect(() => expect([]).not.toBeSameConversation([], options)).toThrow(words);
});

test("Jest's property matchers on a message give a stable snapshot", () => {
  const messages = order();
  messages[1].id = randomUUID();
  expect(messages[2]).toMatchInlineSnapshot(
    { content: expect.any(String), tool_call_id: expect.any(String) },
    `
   Message {
     tool #1: Any<String>
   }
  `,
  );
  const call = {
    id: expect.any(String),
    args: { id: expect.stringMatching(/-/), at: expect.any(Number), stock: expect.anything() },
  };
  expect({ messages }).toMatchInlineSnapshot(
    {
      messages: [{}, { tool_calls: [call] }, { content: expect.any(String) }],
    },
    `
   {
     "messages": Messages [
       system: "Today is 2027-01-02."
       assistant:
         call #1 order({"at": Any<Number>, "id": StringMatching /-/, "stock": Anything})
       tool #1 order: Any<String>
     ],
   }
  `,
  );
  expect(messages[1]).toMatchInlineSnapshot(
    { tool_calls: expect.any(Array) },
    `
   Message {
     assistant:
       call #1 Any<Array>
   }
  `,
  );
});

test("two tools that read the clock in one round print the same, whether or not a millisecond passed", () => {
  const now = Date.now();
  const run = (...offsets) => {
    const [a, b, c] = offsets.map((offset) => new Date(now + offset).toISOString());
    const result = (id, content) => ({ role: "tool", tool_call_id: id, content });
    const messages = [result("a", a), result("b", b), ["assistant", b], result("c", c)];
    return formatMessages(messages, { mask })
      .match(/<time \d>/g)
      .join("");
  };
  expect([run(0, 0, 5), run(0, 3, 4000)]).toEqual(Array(2).fill("<time 1><time 1><time 1><time 2>"));
  expect(run(0, 1000, 2000)).toBe("<time 1><time 2><time 2><time 3>");
});

test("times with no date, and those of a prompt and its question, print the same a millisecond apart", () => {
  const [now, next] = [0, 1].map((offset) => new Date(Date.now() + offset).toISOString());
  expect(formatMessages([["system", now], next], { mask })).toBe('system: "<time 1>"\nuser: "<time 1>"');
  expect(masked("08:00:01.999 08:00:02.000 08:00:05.000")).toBe("<time 1> <time 1> <time 2>");
});

test("outside messages, the serializer masks a Date, a number and an Error's message", () => {
  const value = [new Date(0), 1_700_000_000_000, new RangeError(`No ${randomUUID()}`), 7, new Date(Number.NaN)];
  expect(format(value, { plugins: [createMessageSerializer({ mask })], min: true })).toBe(
    '[<time 1>, "(number) <pattern2 1>", [RangeError: No <uuid 1>], 7, Date { NaN }]',
  );
});

describe("a property matcher is printed in the place of", () => {
  const [text, number] = [expect.any(String), expect.any(Number)];
  const plugins = [createMessageSerializer({ reasoning: true, usage: true })];
  const invalid = { id: "a", name: "add" };

  test.each([
    ["a text part", { content: [text, "!"].map((each) => ({ type: "text", text: each })) }, '"Any<String>!"'],
    ["a token count", { usage_metadata: { input_tokens: number, output_tokens: 2 } }, "usage: Any<Number> in, 2 out"],
    ["reasoning", { additional_kwargs: { reasoning_content: text } }, "reasoning: Any<String>"],
    ["invalid arguments", { invalid_tool_calls: [{ ...invalid, args: text }] }, "add(unusable Any<String>)"],
    ["all invalid calls", { invalid_tool_calls: expect.any(Array) }, "call #1 Any<Array>\n"],
  ])("%s", (_, matchers, expected) => {
    const copy = Object.assign(
      {},
      new AIMessage({ content: "", invalid_tool_calls: [{ ...invalid, args: "{" }] }),
      matchers,
    );
    expect(format(copy, { plugins: [...plugins, stock.AsymmetricMatcher] })).toContain(expected);
  });
});
