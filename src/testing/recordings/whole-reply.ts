import { type Connection, hideKey } from "../../deepseek/connection.js";
import { networkFailure } from "../../deepseek/failures.js";
import { ResponseReader } from "../../deepseek/reader.js";
import { Reply } from "../../deepseek/reply.js";
import { type Fetch, postCompletion } from "../../deepseek/transport.js";
import { ToolLoopError } from "../../errors.js";
import { type Fields, asArray } from "../../support/json.js";
import type { RecordedReply } from "./exchange.js";

/**
 * Sends one request, once, and reads the response as the client does. Both results are steps of
 * the fake server. A failed connection is a 502. It rejects only when `signal` aborts.
 */
export async function readWholeReply(
  upstream: Connection & { fetch?: Fetch | undefined },
  request: Fields,
  signal: AbortSignal,
): Promise<RecordedReply> {
  const reply = new Reply();
  const reader = new ResponseReader(reply, (text) => hideKey(text, upstream.apiKey));
  try {
    await postCompletion({ ...upstream, signal, body: JSON.stringify(request) }, reader);
    reader.end();
  } catch (thrown) {
    signal.throwIfAborted();
    const error = thrown instanceof ToolLoopError ? thrown : networkFailure(upstream, thrown);
    const { status = 502, serverMessage = error.message, retryAfter } = error;
    const headers = retryAfter === undefined ? undefined : { "retry-after": String(retryAfter / 1000) };
    return { status, error: serverMessage, headers };
  }
  const { server_tool_calls: served, annotations, ...fields } = Object.fromEntries(reply.extras);
  const unlessEmpty = <T>(list: T[]) => (list.length > 0 ? list : undefined);
  return {
    reasoning: reply.reasoning || undefined,
    text: reply.text || undefined,
    calls: unlessEmpty(reply.calls.map(({ id, name, arguments: args }) => ({ id, name, args }))),
    serverToolCalls: unlessEmpty(asArray(served)),
    annotations: unlessEmpty(asArray(annotations)),
    fields: Object.keys(fields).length > 0 ? fields : undefined,
    logprobs: Object.keys(reply.logprobs).some((key) => key !== "content") ? reply.logprobs : reply.logprobs.content,
    finishReason: reply.finishReason,
    usage: reply.usage,
  };
}
