import { runManual } from "deepseek-tool-loop";
import fc from "fast-check";
import { parseQuestion, writeExpression } from "../../src/offline/question.js";
import { play, toolOf } from "../helpers.js";
import { seeded } from "../seeded.js";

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
])("%j is read as %s", (question, expected) => expect(reading(question)).toBe(expected));

test.each([
  "3乘2再减1",
  "3-2",
  "3 - 2 + 1",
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
  `${"(".repeat(5000)}1+1${")".repeat(5000)}`,
])("%.30s is not wholly understood, so it is refused", (question) => expect(reading(question)).toBeUndefined());

const valueOf = (node) =>
  typeof node === "string"
    ? BigInt(node)
    : node.tool === "add"
      ? valueOf(node.left) + valueOf(node.right)
      : valueOf(node.left) * valueOf(node.right);

test("any expression, written out, is read with the same value", () => {
  const { operation } = fc.letrec((tie) => ({
    operand: fc.oneof({ maxDepth: 4 }, fc.integer().map(String), tie("operation")),
    operation: fc.record({ tool: fc.constantFrom("add", "multiply"), left: tie("operand"), right: tie("operand") }),
  }));
  fc.assert(
    fc.property(operation, fc.constantFrom(["+", "*"], ["加", "乘以"], ["plus", "times"]), (tree, [plus, times]) => {
      const question = writeExpression(tree).replaceAll("+", plus).replaceAll("×", times);
      expect(parseQuestion(question).map(valueOf)).toEqual([valueOf(tree)]);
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
  );
  fc.assert(
    fc.property(fc.array(word, { maxLength: 7 }), (words) => {
      const question = `${words.join("")}1+2`;
      const read = reading(question);
      if (read === undefined) return;
      expect(question).not.toMatch(/[减/%]/);
      expect(read.match(/-?\d+/g)).toEqual(question.match(/-?\d+/g));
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
