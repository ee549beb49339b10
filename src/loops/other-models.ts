import { AIMessageChunk, type BaseMessage } from "@langchain/core/messages";
import { parseArguments } from "../messages/arguments.js";
import { buildMessage } from "../messages/build.js";
import { normalize, normalizeAll } from "../messages/normal.js";
import { withUsableIds } from "../messages/pairing.js";
import { unwrap } from "../messages/shapes.js";
import type { Token } from "../protocol/events.js";
import { findFault } from "../protocol/finish.js";
import { asRecord, asString } from "../support/json.js";

/** Joins another model's chunks, and passes their tokens on. */
export async function readStream(
  stream: Promise<AsyncIterable<AIMessageChunk>>,
  onToken: (token: Token) => void,
): Promise<BaseMessage> {
  let whole: AIMessageChunk | undefined;
  for await (const chunk of await stream) {
    const { reasoning, text } = normalize(chunk);
    if (reasoning) onToken({ type: "reasoning", text: reasoning });
    if (text) onToken({ type: "text", text });
    whole = whole?.concat(chunk) ?? chunk;
  }
  return whole ?? new AIMessageChunk("");
}

/** Holds another model's reply to SafeChatDeepSeek's standard, as far as its message shows. */
export function checkReply(reply: BaseMessage, history: BaseMessage[]): BaseMessage {
  const turn = normalize(reply);
  const streamed = (reply as AIMessageChunk).tool_call_chunks ?? [];
  // LangChain completes cut JSON in chunks, so their text is read again.
  const read =
    streamed.length > 0
      ? streamed.map(({ id = "", name = "", args = "" }) => ({ id, name, ...parseArguments(args) }))
      : turn.calls;
  const { finish_reason, stop_reason } = asRecord(reply.response_metadata);
  const reason = asString(finish_reason ?? stop_reason);
  // Providers have many words for a good ending, so only the bad ones are told apart.
  const fault = findFault(/^(length|max_tokens|content_filter)$/i.test(reason) ? reason : "stop", turn.text, read);
  if (fault) throw fault;
  const calls = withUsableIds(read, normalizeAll(history));
  const isUnchanged = calls.every(
    (call, index) => call.id === turn.calls[index]?.id && call.error === turn.calls[index].error,
  );
  return isUnchanged ? reply : buildMessage({ ...turn, calls }, unwrap(reply).fields);
}
