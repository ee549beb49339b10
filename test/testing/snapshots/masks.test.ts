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
system: "Today is <time>."
assistant:
  call #1 order({"at": "(number) <pattern2 1>", "id": "<uuid 1>", "stock": {"<uuid 1>": 1, "<uuid 2>": 2}})
tool #1 order:
  "<pattern 1> for <uuid 1>"
  "at <time> on <time>"`);
});

test.each([
  ["2027-01-02T08:00", "<time>"],
  ["2027-01-02 08:00:01.123456+08:00.", "<time>."],
  ["今天是2027-01-02，现在08:00:01", "今天是<time>，现在<time>"],
  ["08:00:00-09:30:00", "<time>-<time>"],
  ["log-2027-01-02T08:00:00-0500.txt", "log-<time>.txt"],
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
    "<pattern 1> <time> <pattern 2> <pattern2 1>",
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
  [{ mask: ["ORD-\\d+"] }, 'not "ORD-'],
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

test("a masked snapshot does not depend on the clock, or on how far apart its readings are", () => {
  const forms = [
    (date) => date.toISOString(),
    (date) => date.toISOString().slice(11, 23),
    (date) => date.toString(),
    (date) => date.toUTCString(),
    ...["en-US", "en-GB", "zh-CN", "zh-TW"].map((locale) => (date) => date.toLocaleString(locale)),
    (date) => date.toLocaleDateString("zh-CN", { dateStyle: "full" }),
    (date) => date.toLocaleTimeString("en-US"),
  ];
  const gap = fc.oneof(fc.constantFrom(0, 1, 700, 800, 600_000), fc.nat(2e9));
  const print = (form, now, gaps) => {
    const [a, b, c] = gaps.map((offset) => form(new Date(now + offset)));
    const result = (content) => ({ role: "tool", tool_call_id: "a", content });
    const messages = [["system", `Now: ${a}.`], result(JSON.stringify({ at: b })), ["assistant", `现在是${c}。`]];
    return formatMessages(messages, { mask: ["time"] });
  };
  fc.assert(
    fc.property(
      fc.constantFrom(...forms),
      fc.integer({ min: 1e12, max: 3e12 }),
      fc.tuple(gap, gap, gap),
      (...given) => {
        expect(print(...given)).toBe('system: "Now: <time>."\ntool #1: {"at": "<time>"}\nassistant: "现在是<time>。"');
      },
    ),
    seeded(300),
  );
});

describe("a mask by key", () => {
  const byKey = { mask: [{ key: "createdAt" }] };
  const result = (value) => [{ role: "tool", tool_call_id: "a", content: JSON.stringify(value) }];

  test("hides its value at any depth, and leaves a due date to be seen", () => {
    const invoice = (createdAt, dueOn = "2027-02-01") => result({ dueOn, lines: [{ createdAt }] });
    expect(formatMessages(invoice("2027-01-02"), byKey)).toBe(
      'tool #1: {"dueOn": "2027-02-01", "lines": [{"createdAt": "<masked>"}]}',
    );
    expect(invoice("2027-01-02")).toBeSameConversation(invoice("2027-01-03"), byKey);
    expect(invoice("2027-01-02")).not.toBeSameConversation(invoice("2027-01-02", "2032-02-01"), byKey);
  });

  test("hides any JSON value, and nothing beside it", () => {
    fc.assert(
      fc.property(fc.jsonValue(), (createdAt) => {
        expect(formatMessages(result({ a: 1, createdAt, z: [2] }), byKey)).toMatch(
          /^tool #1: \{"a": 1, "createdAt": "?<masked>"?, "z": \[2\]\}$/,
        );
      }),
      seeded(300),
    );
  });

  test("works on a call's arguments, and on the answer that repeats the value", () => {
    const call = { id: "a", name: "find", args: { createdAt: "last Tuesday" } };
    const messages = [new AIMessage({ content: "", tool_calls: [call] }), new AIMessage("It was last Tuesday.")];
    expect(formatMessages(messages, byKey)).not.toContain("Tuesday");
  });
});

test("a value that a lookbehind masks is masked where the answer repeats it", () => {
  const messages = [new ToolMessage("ticket: 48213", "a"), new AIMessage("Your number is 48213.")];
  const plugins = [createMessageSerializer({ mask: [/(?<=ticket: )\d+/] })];
  expect(format({ answer: messages[1].text, messages }, { plugins })).not.toContain("48213");
});

test("outside messages, the serializer masks a Date, a number and an Error's message", () => {
  const value = [new Date(0), 1_700_000_000_000, new RangeError(`No ${randomUUID()}`), 7, new Date(Number.NaN)];
  expect(format(value, { plugins: [createMessageSerializer({ mask })], min: true })).toBe(
    '[<time>, "(number) <pattern2 1>", [RangeError: No <uuid 1>], 7, Date { NaN }]',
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
