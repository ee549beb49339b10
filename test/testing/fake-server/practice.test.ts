import { add, multiply, runManual } from "deepseek-tool-loop";
import fc from "fast-check";
import { z } from "zod";
import { parseQuestion, writeExpression } from "../../../src/testing/fake-server/question.js";
import { practiceModel } from "../../../src/testing/fake-server/practice.js";
import { play, toolOf } from "../../helpers.js";
import { seeded } from "../../seeded.js";

const reading = (question) =>
  parseQuestion(question)
    ?.map((each) => writeExpression(each))
    .join("; ");

test.each([
  ["3乘2等于多少？11加4等于多少?", "3 × 2; 11 + 4"],
  ["请计算（１２＋３０）×２", "(12 + 30) × 2"],
  ["二十三乘以十是多少", "23 × 10"],
  ["3和4的和是多少，5与6的积是多少", "3 + 4; 5 × 6"],
  ["What is 3 times 2, and what's 11 plus 4?", "3 × 2; 11 + 4"],
  ["Add 3 and 4. Multiply -5 by 6.", "3 + 4; -5 × 6"],
  ["2x3+4=?", "2 × 3 + 4"],
  ["1+2\n3*4", "1 + 2; 3 × 4"],
  ["10减3", "10 - 3"],
  ["3-2 - -1", "3 - 2 - -1"],
  ["10-(4-1)", "10 - (4 - 1)"],
  ["84除以2，12÷(6/2)", "84 ÷ 2; 12 ÷ (6 ÷ 2)"],
  ["Subtract 3 from 10. Divide 8 by 2.", "10 - 3; 8 ÷ 2"],
  ["What is 9 minus 4? Also, what is 8 divided by 2?", "9 - 4; 8 ÷ 2"],
  ["7乘8再加5等于多少？", "7 × 8 + 5"],
  ["先算3加4，然后再乘以2", "(3 + 4) × 2"],
  ["3乘2再减1", "3 × 2 - 1"],
  ["Add 3 and 4, and then multiply by 5", "(3 + 4) × 5"],
  ["3乘2等于多少？再算11加4", "3 × 2; 11 + 4"],
  ["7乘8和2加3等于多少", "7 × 8; 2 + 3"],
  ["3乘2是多少？11加4呢？", "3 × 2; 11 + 4"],
])("%j is read as %s", (question, expected) => expect(reading(question)).toBe(expected));

test.each([
  "1+2\n-3*4",
  "再加5",
  "3加4再",
  "3加4再5",
  "3+4@*5",
  "2加3和4乘5的和",
  "3和4",
  "2027-01-02",
  "3.5*2",
  "2+1,500+2",
  "3²+1",
  "2**3",
  "3!+1",
  "0x10+1",
  "010+1",
  "3+4)*5",
  "3(4+5)",
  "一百二加3",
  "add 2 and 3 times 4",
  "3 plus 4, times 5",
  "3+4 and the weather?",
  "不要算3加4",
  "1+2等于3+4",
  "42",
  "",
])("%j is not wholly understood, so it is refused", (question) => expect(reading(question)).toBeUndefined());

test("a question past the length limit is refused", () =>
  expect(reading(`${"(".repeat(5000)}1+1${")".repeat(5000)}`)).toBeUndefined());

// Exact fractions, so that the order of divisions shows.
const FRACTIONS = {
  add: ([a, b], [c, d]) => [a * d + c * b, b * d],
  subtract: ([a, b], [c, d]) => [a * d - c * b, b * d],
  multiply: ([a, b], [c, d]) => [a * c, b * d],
  divide: ([a, b], [c, d]) => [a * d, b * c],
};
const valueOf = (node) =>
  typeof node === "string" ? [BigInt(node), 1n] : FRACTIONS[node.tool](valueOf(node.left), valueOf(node.right));

test("any expression, written out, is read with the same value", () => {
  const { operation } = fc.letrec((tie) => ({
    operand: fc.oneof({ maxDepth: 4 }, fc.integer().map(String), tie("operation")),
    operation: fc.record({
      tool: fc.constantFrom(...Object.keys(FRACTIONS)),
      left: tie("operand"),
      right: tie("operand"),
    }),
  }));
  const spellings = fc.constantFrom(
    ["+", "-", "*", "/"],
    ["加", "减", "乘以", "除以"],
    [" plus ", " minus ", " times ", " divided by "],
  );
  fc.assert(
    fc.property(operation, spellings, (tree, words) => {
      const question = writeExpression(tree).replace(/ ([-+×÷]) /g, (_, symbol) => words["+-×÷".indexOf(symbol)]);
      const [[a, b], [c, d]] = [valueOf(parseQuestion(question)[0]), valueOf(tree)];
      expect(a * d).toBe(c * b);
    }),
    seeded(300),
  );
});

test("whatever is accepted holds every number of the question, and no word that we do not know", () => {
  const word = fc.constantFrom(
    "1",
    "23",
    "0",
    "-",
    "+",
    "*",
    "x",
    "(",
    ")",
    " ",
    ",",
    ".",
    "?",
    "\n",
    "=",
    "加",
    "乘",
    "和",
    "的和",
    "等于多少",
    "请",
    " and ",
    "add ",
    "what is ",
    "减",
    "/",
    "%",
    "再",
  );
  fc.assert(
    fc.property(fc.array(word, { maxLength: 7 }), (words) => {
      const question = `${words.join("")}1+2`;
      const read = reading(question);
      if (read === undefined) return;
      expect(question).not.toMatch(/%/);
      expect(read.match(/\d+/g)).toEqual(question.match(/\d+/g));
      expect(read.match(/-/g)?.length).toBe(question.match(/[-减]/g)?.length);
    }),
    seeded(2000),
  );
});

test("it reports a tool's failure, names a tool that it lacks, and makes up no token counts", async () => {
  const failed = await play(runManual, false, undefined, {
    messages: "2*3",
    tools: [toolOf("multiply", () => Promise.reject("broken"))],
  });
  expect(failed).toMatchObject({ answer: "I cannot answer, because multiply gave: Error: broken", usage: undefined });
  expect((await play(runManual, false, undefined, { messages: "2*3", tools: [] })).error.message).toContain(
    "needs a tool named multiply",
  );
});

test.each([
  ["3乘2等于多少？11加4等于多少?", ['multiply{"a":3,"b":2}', 'add{"a":11,"b":4}'], "3 × 2 = 6，11 + 4 = 15。"],
  ["(12+30)*2", ['add{"a":12,"b":30}', 'multiply{"a":42,"b":2}'], "(12 + 30) × 2 = 84."],
  ["1+(2+-3)", ['add{"a":2,"b":-3}', 'add{"a":1,"b":-1}'], "1 + 2 + -3 = 0."],
  ["2*(3*4) and 3*4", ['multiply{"a":3,"b":4}', 'multiply{"a":2,"b":12}'], "2 × 3 × 4 = 24, 3 × 4 = 12."],
  ["3和4的和是多少", ['add{"a":3,"b":4}'], "3 + 4 = 7。"],
])("the replies to %s, which users' snapshots hold, stay the same", async (question, calls, answer) => {
  const { messages } = await play(runManual, false, undefined, { messages: question });
  const replies = messages.filter(({ type }) => type === "ai");
  expect(replies.flatMap((reply) => reply.tool_calls.map(({ name, args }) => name + JSON.stringify(args)))).toEqual(
    calls,
  );
  expect(replies.at(-1).text).toBe(answer);
  expect([replies[0], replies.at(-1)].map((reply) => reply.additional_kwargs.reasoning_content)).toEqual([
    "Practice model: I do no arithmetic, so I ask for tools.",
    "Practice model: I have every result that I need.",
  ]);
});

test.each([
  ["10减3", "10 - 3 = 7。"],
  ["7除以2", "7 ÷ 2 = 3.5。"],
  ["20 minus 8, then divide by 4", "(20 - 8) ÷ 4 = 3."],
])("%s is answered by the user's tools, under their own argument names", async (question, answer) => {
  const subtract = toolOf("subtract", ({ from, take }) => from - take, {
    schema: z.object({ from: z.number(), take: z.number() }),
  });
  const tools = [add, multiply, subtract, toolOf("math_divide", ({ a, b }) => a / b)];
  expect((await play(runManual, false, undefined, { messages: question, tools })).answer).toBe(answer);
});

const replyTo = (content, fields = {}) => practiceModel({ messages: [{ role: "user", content }], ...fields });

test.each([
  ["What is the weather?", /^The practice model understands only.*--be-the-model.*$/],
  ["10-3", /^The practice model needs a tool named subtract.*--be-the-model.*$/],
  ["今天天气怎么样？", /^练习模型只懂.*--be-the-model.*$/],
])("the refusal of %s is one line in its language, and says what to do", (question, line) =>
  expect(replyTo(question).error).toMatch(line),
);

test("with tool_choice none it answers in words, and gives no number", () =>
  expect(replyTo("2*3", { tool_choice: "none" }).text).toBe("I may not use a tool, and I do no arithmetic myself."));
