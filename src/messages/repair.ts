import type { AIMessage, BaseMessage, ToolMessage } from "@langchain/core/messages";
import { type Fields, asArray, asRecord, isRecord } from "../support/json.js";
import { buildMessage, errorResult } from "./build.js";
import { type CheckOptions, type Problem, ROLES, type Rule, checkMessages, requireSendable } from "./check.js";
import { type Turn, normalize, normalizeAll } from "./normal.js";
import { pairCalls, withUsableIds } from "./pairing.js";
import { type Shape, unwrap } from "./shapes.js";
import { explainBadArguments, toWire } from "./wire.js";

const NO_RESULT = "This call was left without a result. It may or may not have run.";

/**
 * A copy of a history that DeepSeek accepts, and the problems that were mended in it.
 * Each message keeps the shape that it came in, and one with no problem is not touched.
 */
export function repairMessages<M>(
  messages: readonly M[],
  options: CheckOptions = {},
): { messages: M[]; changes: Problem[] } {
  const turns = normalizeAll(messages);
  const changes = checkMessages(messages, options);
  const broken = new Set(changes.map(({ index, rule }) => `${index} ${rule}`));
  const { pairs } = pairCalls(turns);
  const calls = withUsableIds(
    pairs.map((pair) => pair.call),
    [],
  );

  const mend = (index: number, ids: Partial<Pick<Turn, "calls" | "callId">>): unknown => {
    const has = (rule: Rule) => broken.has(`${index} ${rule}`);
    const before = turns[index]!;
    const turn = { ...before, ...ids };
    if (!ROLES.has(turn.role)) turn.role = "user";
    const renamed = turn.callId !== before.callId || turn.calls.some((call, i) => call !== before.calls[i]);
    if (!renamed && !has("bad_role") && !has("bad_content") && !has("missing_reasoning")) {
      return messages[index];
    }
    const { fields } = unwrap(messages[index]);
    return turn.shape === "wire" ? patchWire(fields, turn, has) : pack(buildMessage(turn, fields), turn.shape);
  };

  const repaired: unknown[] = [];
  let next = 0;
  turns.forEach((turn, index) => {
    if (turn.role === "tool") return;
    const own = calls.slice(next, next + turn.calls.length);
    const results = own.map((call) => ({ call, at: pairs[next++]!.answered ?? turns.length }));
    repaired.push(mend(index, { calls: own }));
    for (const { call, at } of results.toSorted((a, b) => a.at - b.at)) {
      repaired.push(at < turns.length ? mend(at, { callId: call.id }) : pack(errorResult(call, NO_RESULT), turn.shape));
    }
  });
  if (repaired.length === 0) requireSendable([]);
  return { messages: repaired as M[], changes };
}

/** Changes only the fields at fault, so that arguments and unknown fields stay as they were typed. */
function patchWire(original: Fields, turn: Turn, has: (rule: Rule) => boolean): Fields {
  const patched = { ...original };
  if (has("bad_role")) patched.role = turn.role;
  if (has("bad_content")) patched.content = toWire(turn).content;
  if (has("missing_reasoning")) patched.reasoning_content = "";
  if (turn.role === "tool") patched.tool_call_id = turn.callId;
  if (turn.calls.length > 0) {
    patched.tool_calls = turn.calls.map(({ id, name, args }, position) => {
      const call = asRecord(asArray(original.tool_calls)[position]);
      const given = asRecord(call.function);
      const text = typeof given.arguments === "string" ? given.arguments : JSON.stringify(args);
      return {
        ...(isRecord(call.function) && call),
        id,
        type: "function",
        function: { ...given, name, arguments: text },
      };
    });
  }
  return patched;
}

function pack(message: BaseMessage, shape: Shape): unknown {
  if (shape === "instance") return message;
  if (shape === "serialized") return message.toJSON();
  if (shape === "wire") return toWire(normalize(message));
  const { type, data } = message.toDict();
  return shape === "stored" ? { type, data } : { type, ...data };
}

/** Stock loops and ToolNode pass over a call with unusable arguments, yet it needs a result. */
export function withUnusableCallsAnswered(messages: BaseMessage[]): BaseMessage[] {
  const mayHoldOne = (message: BaseMessage) =>
    (message as AIMessage).invalid_tool_calls?.length || (message.type === "ai" && Array.isArray(message.content));
  if (!messages.some(mayHoldOne)) return messages;
  const answered = new Set(messages.map((message) => (message as ToolMessage).tool_call_id));
  return messages.flatMap((message) => [
    message,
    ...normalize(message).calls.flatMap((call) =>
      call.error === undefined || answered.has(call.id) ? [] : errorResult(call, explainBadArguments(call)),
    ),
  ]);
}
