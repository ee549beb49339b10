import type { AIMessage, AIMessageChunk, BaseMessage, ToolMessage } from "@langchain/core/messages";
import { v4 as randomId } from "@langchain/core/utils/uuid";
import { parseArguments } from "../messages/arguments.js";
import { buildMessage, withMessageId } from "../messages/build.js";
import { type Call, type Turn, normalize, normalizeAll } from "../messages/normal.js";
import { withUsableIds } from "../messages/pairing.js";
import { unwrap } from "../messages/shapes.js";
import { findFault, findOtherFault } from "../protocol/finish.js";
import { asArray, asRecord, asString } from "../support/json.js";

/** Holds any model's reply to SafeChatDeepSeek's standard, as far as its message shows. */
export function checkReply(reply: BaseMessage): BaseMessage {
  const turn = normalize(reply);
  const calls = readStrictly(reply) ?? turn.calls;
  const { finish_reason, finishReason, stop_reason, done_reason, model_provider } = asRecord(reply.response_metadata);
  const reason = asString(finish_reason ?? finishReason ?? stop_reason ?? done_reason);
  // DeepSeek's words for an ending are all known, so any other is a fault. Other providers have many.
  const fault = (model_provider === "deepseek" ? findFault : findOtherFault)(reason, turn.text, calls);
  if (fault) throw fault;
  return withCalls(reply, turn, calls);
}

/** LangChain rounds numbers and completes cut JSON, so the text of the arguments is read again if it is there. */
function readStrictly(reply: BaseMessage): Call[] | undefined {
  const streamed = (reply as AIMessageChunk).tool_call_chunks ?? [];
  if (streamed.length > 0)
    return streamed.map(({ id = "", name = "", args = "" }) => ({ id, name, ...parseArguments(args) }));
  const raw = asArray(reply.additional_kwargs.tool_calls);
  const { calls } = normalize({ role: "assistant", tool_calls: raw });
  return calls.some((call) => call.error) ? calls : undefined;
}

/** Makes the reply's ids distinct from all in the history, of which the model may have seen only a part. */
export function withFreshIds(reply: BaseMessage, history: readonly BaseMessage[]): BaseMessage {
  const turn = normalize(reply);
  const ids = new Set(turn.calls.map(({ id }) => id));
  const hasBadId =
    ids.size < turn.calls.length ||
    turn.calls.some(({ id }) => id.trim() === "") ||
    history.some((message) => ids.has((message as ToolMessage).tool_call_id));
  const fresh = hasBadId ? withCalls(reply, turn, withUsableIds(turn.calls, normalizeAll(history))) : reply;
  return fresh.id && !history.some(({ id }) => id === fresh.id) ? fresh : withMessageId(fresh, randomId());
}

/** Other models leave a call with unusable arguments out of a request, which makes its result an orphan. */
export function withSendableCalls(message: BaseMessage): BaseMessage {
  if (!(message as AIMessage).invalid_tool_calls?.length) return message;
  const turn = normalize(message);
  const calls = turn.calls.map(({ id, name, args }) => ({ id, name, args: asRecord(args) }));
  return withCalls(message, turn, calls);
}

function withCalls(reply: BaseMessage, turn: Turn, calls: Call[]): BaseMessage {
  const isSame = calls.every(
    ({ id, error }, index) => id === turn.calls[index]?.id && error === turn.calls[index].error,
  );
  return isSame ? reply : buildMessage({ ...turn, calls }, unwrap(reply).fields);
}
