import { isThinking, toolNames } from "../../deepseek/api-types.js";
import { normalizeAll } from "../../messages/normal.js";
import { pairCalls } from "../../messages/pairing.js";
import { asArray, asRecord, excerpt } from "../../support/json.js";
import { type Expression, type Operation, parseQuestion, writeExpression } from "./question.js";
import { type FakeRequest, type ScriptedCall, type Step, refuse } from "./script.js";

const beTheModel = (question: string) => `npx deepseek-tool-loop ask "${question}" --be-the-model`;

const ENGLISH = {
  unknown: 'The practice model understands only arithmetic on whole numbers, such as "(12+30)*2".',
  lacking: (tool: string) =>
    `The practice model needs a tool named ${tool} for this question. Write one, as in lesson 1, and add it to your tools.`,
  instead: ` You can be the model yourself (${beTheModel("a question")}), or set DEEPSEEK_API_KEY.`,
  forbidden: "I may not use a tool, and I do no arithmetic myself.",
  failed: (tool: string) => `I cannot answer, because ${tool} gave: `,
  answer: (facts: string[]) => `${facts.join(", ")}.`,
};
const CHINESE: typeof ENGLISH = {
  unknown: "练习模型只懂整数的四则运算，例如“(12+30)*2”。",
  lacking: (tool) => `练习模型需要名为 ${tool} 的工具才能回答这个问题。请照第 1 课写一个，放进 tools 数组。`,
  instead: `可以试试“你来当模型”（${beTheModel("问题")}），或者设置 DEEPSEEK_API_KEY。`,
  forbidden: "这次不能用工具，而我自己不会算。",
  failed: (tool) => `无法回答，${tool} 返回了：`,
  answer: (facts) => `${facts.join("，")}。`,
};

const WHOLE = /^(0|-?[1-9]\d*)$/;
const DECIMAL = /^-?(0|[1-9]\d*)(\.\d+)?$/;

const divides = (expression: Expression): boolean =>
  typeof expression !== "string" &&
  (expression.tool === "divide" || divides(expression.left) || divides(expression.right));

/** The names of a tool's two arguments. A difference and a quotient are often given better ones than a and b. */
function parametersOf(request: FakeRequest, name: string): [string, string] {
  const tool = asRecord(asArray(request.tools)[toolNames(request).indexOf(name)]);
  const names = Object.keys(asRecord(asRecord(asRecord(tool.function).parameters).properties));
  const hasOwnNames = /(^|_)(subtract|divide)$/.test(name) && names.length === 2 && !names.includes("a");
  return hasOwnNames ? (names as [string, string]) : ["a", "b"];
}

/**
 * The practice model: a few rules that ask for sums, differences, products and quotients. It does no arithmetic.
 * Each number in its answer is a tool result that it was sent. Users' snapshots hold its replies, so they stay.
 */
export function practiceModel(request: FakeRequest): Step {
  const turns = normalizeAll(request.messages);
  const asked = turns.findLastIndex((turn) => turn.role === "user");
  const recent = turns.slice(Math.max(0, asked));
  const question = recent[0]!;
  const words = /\p{Script=Han}/u.test(question.text) ? CHINESE : ENGLISH;
  const expressions = question.parts ? undefined : parseQuestion(question.text);
  if (!expressions) return refuse(words.unknown + words.instead);
  const say = (reasoning: string) => (isThinking(request) ? { reasoning: `Practice model: ${reasoning}` } : {});

  const keyOf = (name: string, operands: unknown[]) => `${name} ${operands.map(Number).join(" ")}`;
  const number = expressions.some(divides) ? DECIMAL : WHOLE;
  const results = new Map<string, string>();
  for (const { call, answered } of pairCalls(recent).pairs) {
    const result = recent[answered!]!.text.trim();
    if (!number.test(result))
      return { ...say("a tool gave no number."), text: words.failed(call.name) + excerpt(result) };
    const operands = parametersOf(request, call.name).map((parameter) => asRecord(call.args)[parameter]);
    results.set(keyOf(call.name, operands), result);
  }
  if (request.tool_choice === "none") return { ...say("tool_choice is none."), text: words.forbidden };

  const offered = toolNames(request);
  const calls = new Map<string, ScriptedCall>();
  let lacking: Operation | undefined;
  const valueOf = (expression: Expression): string | undefined => {
    if (typeof expression === "string") return expression;
    const { tool, left, right } = expression;
    // MCP adapters put the server's name before a tool's.
    const name = offered.includes(tool) ? tool : offered.find((each) => each.endsWith(`_${tool}`));
    if (!name) lacking = tool;
    const [a, b] = [valueOf(left), valueOf(right)];
    if (!name || !a || !b) return undefined;
    const key = keyOf(name, [a, b]);
    const [first, second] = parametersOf(request, name).map((parameter) => JSON.stringify(parameter));
    if (!results.has(key)) calls.set(key, { name, args: `{${first}: ${a}, ${second}: ${b}}` });
    return results.get(key);
  };
  const facts = expressions.map((each) => `${writeExpression(each)} = ${valueOf(each)}`);

  if (lacking) return refuse(words.lacking(lacking) + words.instead);
  if (calls.size > 0) return { ...say("I do no arithmetic, so I ask for tools."), calls: [...calls.values()] };
  return { ...say("I have every result that I need."), text: words.answer(facts) };
}
