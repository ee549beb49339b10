import { normalizeAll } from "../messages/normal.js";
import { pairCalls } from "../messages/pairing.js";
import { asRecord, excerpt } from "../support/json.js";
import { isThinking, toolNames } from "../protocol/request-body.js";
import { type Expression, parseQuestion, writeExpression } from "./question.js";
import { type FakeRequest, type ScriptedCall, type Step, refuse } from "./script.js";

const SET_A_KEY = "For anything else, set DEEPSEEK_API_KEY and ask a real model.";

/**
 * The practice model: a few rules that ask for sums and products. It does no arithmetic.
 * Each number in its answer is a tool result that it was sent.
 */
export function practiceModel(request: FakeRequest): Step {
  const turns = normalizeAll(request.messages);
  const recent = turns.slice(
    Math.max(
      0,
      turns.findLastIndex((turn) => turn.role === "user"),
    ),
  );
  const question = recent[0]!;
  const expressions = question.parts ? undefined : parseQuestion(question.text);
  if (!expressions) {
    return refuse(
      `The practice model understands only sums and products of whole numbers, such as "(12+30)*2". ${SET_A_KEY}`,
    );
  }
  const say = (reasoning: string) => (isThinking(request) ? { reasoning: `Practice model: ${reasoning}` } : {});
  const chinese = /\p{Script=Han}/u.test(question.text);

  const keyOf = (name: string, a: unknown, b: unknown) => `${name} ${Number(a)} ${Number(b)}`;
  const results = new Map<string, string>();
  for (const { call, answered } of pairCalls(recent).pairs) {
    const result = recent[answered!]!.text.trim();
    if (!/^(0|-?[1-9]\d*)$/.test(result)) {
      const apology = chinese ? `无法回答，${call.name} 返回了：` : `I cannot answer, because ${call.name} gave: `;
      return { ...say("a tool gave no number."), text: apology + excerpt(result) };
    }
    results.set(keyOf(call.name, asRecord(call.args).a, asRecord(call.args).b), result);
  }

  const offered = request.tool_choice === "none" ? [] : toolNames(request);
  const calls = new Map<string, ScriptedCall>();
  let lacking: string | undefined;
  const valueOf = (expression: Expression): string | undefined => {
    if (typeof expression === "string") return expression;
    const { tool, left, right } = expression;
    // MCP adapters put the server's name before a tool's.
    const name = offered.includes(tool) ? tool : offered.find((each) => each.endsWith(`_${tool}`));
    if (!name) lacking = tool;
    const [a, b] = [valueOf(left), valueOf(right)];
    if (!name || !a || !b) return undefined;
    const key = keyOf(name, a, b);
    if (!results.has(key)) calls.set(key, { name, args: `{"a": ${a}, "b": ${b}}` });
    return results.get(key);
  };
  const facts = expressions.map((each) => `${writeExpression(each)} = ${valueOf(each)}`);

  if (lacking) return refuse(`The practice model needs a tool named ${lacking} for this question. ${SET_A_KEY}`);
  if (calls.size > 0) return { ...say("I do no arithmetic, so I ask for tools."), calls: [...calls.values()] };
  return {
    ...say("I have every result that I need."),
    text: chinese ? `${facts.join("，")}。` : `${facts.join(", ")}.`,
  };
}
