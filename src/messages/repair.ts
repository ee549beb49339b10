import type { AIMessage, BaseMessage, ToolMessage } from "@langchain/core/messages";
import { type Fields, asArray, asRecord, isRecord } from "../support/json.js";
import { buildMessage, callFields, copyMessage, errorResult } from "./build.js";
import { type CheckOptions, type Problem, type Rule, checkMessages, requireSendable, sendableRole } from "./check.js";
import { convertContent } from "./content.js";
import { MODEL_TEXTS } from "./model-texts.js";
import { type Turn, isCallBlock, normalize, normalizeAll } from "./normal.js";
import { pairCalls, withUsableIds } from "./pairing.js";
import { type Shape, unwrap } from "./shapes.js";
import { explainBadArguments, toWire } from "./wire.js";

/** What is to change in one message. */
interface Patch {
  /** The message as it should read. */
  turn: Turn;
  has: (rule: Rule) => boolean;
  /** New content, when the old would be refused. */
  content: unknown;
}

/**
 * A copy of a history that DeepSeek accepts, and the problems that were fixed in it.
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

  const fix = (index: number, ids: Partial<Pick<Turn, "calls" | "callId">>): unknown => {
    const has = (rule: Rule) => broken.has(`${index} ${rule}`);
    const before = turns[index]!;
    const turn = { ...before, ...ids, role: sendableRole(turns, index) };
    const renamed = turn.callId !== before.callId || turn.calls.some((call, i) => call !== before.calls[i]);
    if (!renamed && !has("bad_role") && !has("bad_content") && !has("missing_reasoning")) return messages[index];
    const content = has("bad_content")
      ? convertContent(turn, options.images === false ? "text" : "images").content
      : undefined;
    const { fields } = unwrap(messages[index]);
    if (turn.shape === "wire") return patchWire(fields, { turn, has, content });
    return repack(messages[index], patchLangChain(fields, { turn, has, content }), turn, has("bad_role"));
  };

  const repaired: unknown[] = [];
  let next = 0;
  turns.forEach((turn, index) => {
    if (turn.role === "tool") return;
    const own = calls.slice(next, next + turn.calls.length);
    const results = own.map((call) => ({ call, at: pairs[next++]!.answered ?? turns.length }));
    repaired.push(fix(index, { calls: own }));
    for (const { call, at } of results.toSorted((a, b) => a.at - b.at)) {
      repaired.push(
        at < turns.length ? fix(at, { callId: call.id }) : pack(errorResult(call, MODEL_TEXTS.leftOpen), turn.shape),
      );
    }
  });
  if (repaired.length === 0) requireSendable([]);
  return { messages: repaired as M[], changes };
}

/** Changes only the fields at fault, so that arguments and unknown fields stay as they were typed. */
function patchWire(original: Fields, { turn, has, content }: Patch): Fields {
  const patched = { ...original };
  if (has("bad_role")) patched.role = turn.role;
  if (content !== undefined) patched.content = content;
  if (has("missing_reasoning") || (content !== undefined && turn.reasoning)) {
    patched.reasoning_content = turn.reasoning ?? "";
  }
  if (turn.role === "tool") patched.tool_call_id = turn.callId;
  if (turn.calls.length > 0) {
    patched.tool_calls = turn.calls.map(({ id, name, args }, position) => {
      const call = asRecord(asArray(original.tool_calls)[position]);
      const { name: _name, args: _args, arguments: _text, input: _input, ...others } = call;
      const given = asRecord(call.function);
      const text = [given.arguments, args].find((each) => typeof each === "string") ?? JSON.stringify(args);
      return {
        ...(isRecord(call.function) ? call : others),
        id,
        type: "function",
        function: { ...given, name, arguments: text },
      };
    });
  }
  return patched;
}

/** The same for LangChain's fields, where a reply holds its calls in up to four places. */
function patchLangChain(original: Fields, { turn, content }: Patch): Fields {
  const { tool_call_chunks: _chunks, ...patched } = original;
  const extra = { ...asRecord(original.additional_kwargs) };
  if (content !== undefined) patched.content = content;
  if (content !== undefined && turn.reasoning) extra.reasoning_content = turn.reasoning;
  if (turn.role === "tool") patched.tool_call_id = turn.callId;
  if (turn.calls.length > 0) {
    Object.assign(patched, callFields(turn.calls));
    if (Array.isArray(patched.content)) patched.content = patched.content.filter((block) => !isCallBlock(block));
    if (Array.isArray(extra.tool_calls)) {
      extra.tool_calls = extra.tool_calls.map((raw, at) => ({ ...raw, id: turn.calls[at]?.id }));
    }
  }
  return { ...patched, additional_kwargs: extra };
}

/** `fields` in the wrapping of `original`. Another role needs another class, so it is built anew. */
function repack(original: unknown, fields: Fields, turn: Turn, hasNewRole: boolean): unknown {
  const { shape, role } = turn;
  if (shape === "instance" && !hasNewRole)
    return copyMessage(original as BaseMessage, { ...fields, tool_call_chunks: undefined });
  if (hasNewRole || !isRecord(original)) return pack(buildMessage(normalize([role, fields.content]), fields), shape);
  if (shape === "plain") return fields;
  return { ...original, [shape === "stored" ? "data" : "kwargs"]: fields };
}

function pack(message: BaseMessage, shape: Shape): unknown {
  if (shape === "instance") return message;
  if (shape === "serialized") return message.toJSON();
  if (shape === "wire") return toWire(normalize(message));
  const { type, data } = message.toDict();
  return shape === "stored" ? { type, data } : { type, ...data };
}

/** Stock loops and ToolNode skip a call with unusable arguments, yet it needs a result. */
export function withUnusableCallsAnswered(messages: BaseMessage[]): BaseMessage[] {
  const mayHoldOne = (message: BaseMessage) =>
    (message as AIMessage).invalid_tool_calls?.length || (message.type === "ai" && Array.isArray(message.content));
  if (!messages.some(mayHoldOne)) return messages;
  const answered = new Set(messages.map((message) => (message as ToolMessage).tool_call_id));
  return messages.flatMap((message) => [
    message,
    ...(mayHoldOne(message) ? normalize(message).calls : []).flatMap((call) =>
      call.error === undefined || answered.has(call.id) ? [] : errorResult(call, explainBadArguments(call)),
    ),
  ]);
}
