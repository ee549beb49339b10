import { ToolLoopError } from "../errors.js";
import { type Fields, asArray, asRecord, excerpt, stableJson } from "../support/json.js";
import { type Reads, convertContent, describePart, isWirePart, refusedDataType } from "./content.js";
import { type Turn, normalizeAll } from "./normal.js";
import { type CallPair, pairCalls } from "./pairing.js";
import { isAssistantSynonym } from "./shapes.js";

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
  /** All that the fix takes out of the history, when it takes something. */
  removes?: string;
}

export interface CheckOptions {
  /** Whether the request has thinking on. Default: true, as at DeepSeek. */
  thinking?: boolean;
  /** Whether the request offers tools. Default: whether the history holds a call. */
  tools?: boolean;
  /** Whether the model reads images and files. Default: true, as deepseek-flash does. */
  images?: boolean;
}

const ROLES = new Set(["system", "user", "assistant", "tool"]);
const REMINDER = "latest_reminder";

/** The role of `turns[index]` if DeepSeek takes it there, else the nearest that it takes. */
export function sendableRole(turns: readonly Turn[], index: number): string {
  const { role } = turns[index]!;
  if (role === REMINDER) return turns[index + 1]?.role === "user" ? role : "system";
  return ROLES.has(role) ? role : isAssistantSynonym(role) ? "assistant" : "user";
}

const inOrder = (problems: Problem[]) => problems.toSorted((a, b) => a.index - b.index);

/** Lists what DeepSeek would refuse in a history, in order. Empty when it would accept it. */
export function checkMessages(messages: readonly unknown[], options: CheckOptions = {}): Problem[] {
  const turns = normalizeAll(messages);
  const { thinking = true, images = true, tools = turns.some(hasCalls) } = options;
  const problems = [...checkTurns(turns), ...checkContent(turns, images ? "images" : "text", true)];
  const found = new Set(problems.map(({ index, rule }) => `${index} ${rule}`));
  turns.forEach((turn, index) => {
    // SafeChatDeepSeek gives the other shapes their content and reasoning as it sends them.
    if (turn.shape !== "wire") return;
    const fields = messages[index] as Fields;
    if (fields.role !== turn.role && !found.has(`${index} bad_role`)) {
      problems.push(badRole(index, fields.role as string, turn.role));
    }
    if (thinking && tools && turn.role === "assistant" && typeof fields.reasoning_content !== "string") {
      const message = "This assistant message has no reasoning_content, which thinking with tools requires.";
      const mend = 'Add the reasoning that came with it, or "" if that is lost.';
      problems.push({ index, rule: "missing_reasoning", message, mend });
    }
    const message = !found.has(`${index} bad_content`) && findBadField(turn, fields);
    if (message) {
      const mend = message === BAD_PART || message === BAD_TYPE ? "Write it as the API does." : "Make it a string.";
      problems.push({ index, rule: "bad_content", message, mend });
    }
  });
  return inOrder(problems);
}

const hasCalls = (turn: Turn) => turn.calls.length > 0 || turn.extras?.server_tool_calls !== undefined;

const BAD_TYPE = `A call's type is not "function".`;
const BAD_PART = "A part is not a text, image_url or file part in the API's format.";

function findBadField({ role }: Turn, fields: Fields): string | undefined {
  const { content } = fields;
  const calls = role === "assistant" ? asArray(fields.tool_calls).map(asRecord) : [];
  const field = ["name", "arguments"].find((key) =>
    calls.some((call) => typeof asRecord(call.function)[key] !== "string"),
  );
  if (field) return `A call's function.${field} is not a string.`;
  if (calls.some(({ type }) => type !== "function")) return BAD_TYPE;
  const ids = role === "tool" ? [fields.tool_call_id] : calls.map((call) => call.id);
  if (ids.some((id) => typeof id === "number")) return "A call's id is not a string.";
  if (typeof content === "string") return undefined;
  if (role === "assistant") return content == null ? undefined : "Assistant content is not a string or null.";
  if (role === REMINDER) return "The content is not a string.";
  const parts = asArray(content);
  if (parts.length === 0 || !parts.every((part) => asRecord(part).type)) {
    return "The content is not a string or a non-empty array of parts.";
  }
  return parts.every(isWirePart) ? undefined : BAD_PART;
}

/**
 * The parts that cannot be sent. In a result, SafeChatDeepSeek names such a part to the model,
 * so there it is a problem only `asWritten`, in a message that is in the API's format.
 */
export function checkContent(turns: readonly Turn[], reads: Reads, asWritten = false): Problem[] {
  const problems: Problem[] = [];
  turns.forEach((turn, index) => {
    if (!turn.parts || (turn.role === "tool" && !(asWritten && turn.shape === "wire"))) return;
    const { refused } = convertContent({ ...turn, role: sendableRole(turns, index) }, reads);
    if (refused.length === 0) return;
    const message = `${excerpt(describePart(refused[0]!))} cannot be sent. ${whyRefused(refused[0]!, turn.role, reads)}`;
    problems.push({
      index,
      rule: "bad_content",
      message,
      mend: "Replace it with a note.",
      removes: stableJson(refused),
    });
  });
  return problems;
}

function whyRefused(part: Fields, role: string, reads: Reads): string {
  if (reads === "text") return "This model reads only text.";
  if (!/^(system|user|tool)$/.test(role)) return `A message of the role "${role}" holds only text.`;
  const type = /^(image|file)/.test(String(part.type)) && refusedDataType(part);
  return type
    ? `DeepSeek takes bytes only of a JPEG, PNG, GIF or WebP image, and not ${excerpt(type, 100)}. Upload it, and give its fileId.`
    : "DeepSeek takes text, an image by URL or as bytes with a mimeType, and a file by id.";
}

/** The rules on roles and on pairing, which hold for every request. */
export function checkTurns(turns: readonly Turn[]): Problem[] {
  if (turns.length === 0) {
    return [{ index: 0, rule: "no_messages", message: "There are no messages.", mend: "Add a question." }];
  }
  const { pairs, strays } = pairCalls(turns);
  const problems: Problem[] = [];
  for (const pair of pairs) checkPair(pair, turns, problems);
  const called = new Set(strays.length > 0 ? pairs.map((pair) => pair.call.id) : []);
  for (const index of strays) {
    const { callId: id, text, parts } = turns[index]!;
    const [rule, message] =
      id === ""
        ? (["orphan_result", "This result has no tool_call_id, and its call cannot be told."] as const)
        : called.has(id)
          ? (["duplicate_id", `This is a second result for the call "${id}", or one that comes before it.`] as const)
          : (["orphan_result", `This result answers "${id}", but no call has that id.`] as const);
    problems.push({ index, id, rule, message, mend: "Remove this result.", removes: parts ? stableJson(parts) : text });
  }
  turns.forEach(({ role }, index) => {
    const nearest = sendableRole(turns, index);
    if (nearest !== role) problems.push(badRole(index, role, nearest, nearest === "user"));
  });
  return inOrder(problems);
}

const badRole = (index: number, role: string, nearest: string, isGuess = false): Problem => ({
  index,
  rule: "bad_role",
  message:
    role === REMINDER
      ? `A ${REMINDER} message must stand directly before a user message.`
      : `The role "${role}" is not system, user, assistant or tool.`,
  mend: `Make it "${nearest}".${isGuess ? " That is a guess: check who said it." : ""}`,
});

function checkPair(pair: CallPair, turns: readonly Turn[], problems: Problem[]): void {
  const { call, asked, answered, misplaced, repeated, guessed } = pair;
  const { id, name } = call;
  const add = (rule: Rule, message: string, mend: string, index = asked) =>
    problems.push({ index, id, rule, message, mend });
  const guess = guessed ? ` That messages[${answered}] is its result is a guess, from its id, name and place.` : "";
  const rename = `Give the call and its result a fresh id.${guess}`;
  if (id.trim() === "") add("missing_id", `The call to ${name} has no id.`, rename);
  else if (repeated) add("duplicate_id", `An earlier call has the id "${id}" too.`, rename);
  if (answered === undefined) {
    add("missing_result", `The call "${id}" to ${name} has no result.`, "Add an error result after it.");
  } else if (misplaced) {
    const mend = `Move messages[${answered}] to just after it.${guess}`;
    add("missing_result", `The result of the call "${id}" does not follow it directly.`, mend);
  } else if (id.trim() !== "" && turns[answered]!.callId !== id) {
    const mend = `Give it "${id}". That is a guess: the call to ${name} is the only open one that fits.`;
    add("missing_id", "This result has no tool_call_id.", mend, answered);
  }
}

export const describeProblem = ({ index, rule, message, mend }: Problem) =>
  `messages[${index}] (${rule}): ${message} ${mend}`;

/** Throws the first problem, so that a request which DeepSeek would refuse is never sent. */
export function requireSendable(turns: readonly Turn[], others: Problem[] = []): void {
  const problem = checkTurns(turns)[0] ?? others[0];
  if (!problem) return;
  const offer = turns.length > 0 ? " repairMessages() can do that for you." : "";
  throw new ToolLoopError("invalid_history", describeProblem(problem) + offer);
}
