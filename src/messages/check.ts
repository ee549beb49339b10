import { asArray, asRecord } from "../support/json.js";
import { ToolLoopError } from "../errors.js";
import { type Turn, normalizeAll } from "./normal.js";
import { type Pair, pairCalls } from "./pairing.js";

export type Rule =
  | "orphan_result"
  | "missing_result"
  | "duplicate_id"
  | "missing_id"
  | "missing_reasoning"
  | "bad_content"
  | "bad_role"
  | "no_messages";

export interface Problem {
  /** The message at fault, counted from 0. */
  index: number;
  /** The call concerned, if there is one. */
  id?: string;
  rule: Rule;
  message: string;
  mend: string;
}

export interface CheckOptions {
  /** Whether the request has thinking on. Default: true, as at DeepSeek. */
  thinking?: boolean;
  /** Whether the request offers tools. Default: whether the history holds a call. */
  tools?: boolean;
}

export const ROLES = new Set(["system", "user", "assistant", "tool"]);

/** Lists what DeepSeek would refuse in a history, in order. Empty when it would accept it. */
export function checkMessages(messages: readonly unknown[], options: CheckOptions = {}): Problem[] {
  const turns = normalizeAll(messages);
  const { thinking = true, tools = turns.some((turn) => turn.calls.length > 0) } = options;
  const problems = checkTurns(turns);
  turns.forEach((turn, index) => {
    // SafeChatDeepSeek gives the other shapes their content and reasoning as it sends them.
    if (turn.shape !== "wire") return;
    const { role } = messages[index] as { role: string };
    if (role !== turn.role) problems.push(badRole(index, role, turn.role));
    if (thinking && tools && turn.role === "assistant" && turn.reasoning === undefined) {
      const message = "This assistant message has no reasoning_content, which thinking with tools requires.";
      const mend = 'Add the reasoning that came with it, or "" if that is lost.';
      problems.push({ index, rule: "missing_reasoning", message, mend });
    }
    const message = findBadContent(turn, messages[index]);
    if (message) problems.push({ index, rule: "bad_content", message, mend: "Make it a string." });
  });
  return problems.toSorted((a, b) => a.index - b.index);
}

function findBadContent({ role }: Turn, message: unknown): string | undefined {
  const { content, tool_calls: calls } = asRecord(message);
  const functions = asArray(calls).map((call) => asRecord(asRecord(call).function));
  const field = ["name", "arguments"].find((key) => functions.some((each) => typeof each[key] !== "string"));
  if (field) return `A call's function.${field} is not a string.`;
  if (typeof content === "string") return undefined;
  if (role === "assistant") return content == null ? undefined : "Assistant content is not a string or null.";
  const parts = asArray(content);
  const wellMade = parts.length > 0 && parts.every((part) => asRecord(part).type);
  return wellMade ? undefined : "The content is not a string or a non-empty array of parts.";
}

/** The rules on roles and on pairing, which hold for every request. */
export function checkTurns(turns: readonly Turn[]): Problem[] {
  if (turns.length === 0) {
    return [{ index: 0, rule: "no_messages", message: "There are no messages.", mend: "Add a question." }];
  }
  const { pairs, strays } = pairCalls(turns);
  const problems = pairs.flatMap(checkPair);
  const called = new Set(strays.length > 0 ? pairs.map((pair) => pair.call.id) : []);
  for (const index of strays) {
    const id = turns[index]!.callId;
    const [rule, message] = called.has(id)
      ? (["duplicate_id", `This is a second result for the call "${id}".`] as const)
      : (["orphan_result", `This result answers "${id}", but no call has that id.`] as const);
    problems.push({ index, id, rule, message, mend: "Remove this result." });
  }
  turns.forEach(({ role }, index) => {
    if (!ROLES.has(role)) problems.push(badRole(index, role, "user"));
  });
  return problems.toSorted((a, b) => a.index - b.index);
}

const badRole = (index: number, role: string, nearest: string): Problem => ({
  index,
  rule: "bad_role",
  message: `The role "${role}" is not system, user, assistant or tool.`,
  mend: `Make it "${nearest}".`,
});

function checkPair({ call: { id, name }, asked: index, answered, misplaced, repeated }: Pair): Problem[] {
  const problems: Problem[] = [];
  const add = (rule: Rule, message: string, mend: string) => problems.push({ index, id, rule, message, mend });
  const rename = "Give the call and its result a fresh id.";
  if (id.trim() === "") add("missing_id", `The call to ${name} has no id.`, rename);
  else if (repeated) add("duplicate_id", `An earlier call has the id "${id}" too.`, rename);
  if (answered === undefined) {
    add("missing_result", `The call "${id}" to ${name} has no result.`, "Add an error result after it.");
  } else if (misplaced) {
    const mend = `Move messages[${answered}] to just after it.`;
    add("missing_result", `The result of the call "${id}" does not follow it directly.`, mend);
  }
  return problems;
}

export const describeProblem = ({ index, rule, message, mend }: Problem) =>
  `messages[${index}] (${rule}): ${message} ${mend}`;

/** Throws the first problem, so that a request which DeepSeek would refuse is never sent. */
export function requireSendable(turns: readonly Turn[]): void {
  const [problem] = checkTurns(turns);
  if (!problem) return;
  const offer = turns.length > 0 ? " repairMessages() can do that for you." : "";
  throw new ToolLoopError("invalid_history", describeProblem(problem) + offer);
}
