import { AIMessage, type UsageMetadata } from "@langchain/core/messages";
import { parseArguments } from "../messages/arguments.js";
import { callFields } from "../messages/build.js";
import type { Call, Turn } from "../messages/normal.js";
import { withUsableIds } from "../messages/pairing.js";
import { ToolLoopError } from "../errors.js";
import { type Fields, asRecord, asString, excerpt } from "../support/json.js";
import { type Reply, isFinished } from "./reply.js";

export interface ReplyContext {
  /** Ours, not the completion's: LangGraph replaces a message whose id it has seen. */
  messageId: string;
  history: readonly Turn[];
  /** Structured output is the arguments of a call to this tool, so a reply without one is no reply. */
  outputTool?: string | undefined;
}

/** The one check that every calling style goes through: a finished reply, or an error. */
export function finishReply(reply: Reply, { messageId, history, outputTool }: ReplyContext): AIMessage {
  const calls = reply.calls.map(({ id, name, arguments: args, error }): Call => ({
    id,
    name,
    ...(error ? { args, error } : parseArguments(args)),
  }));
  const fault = findFault(reply.finishReason, reply.text, calls);
  if (fault) throw fault;
  if (outputTool && !calls.some(({ name, error }) => name === outputTool && !error)) {
    throw new ToolLoopError(
      "broken_reply",
      `The reply holds no usable call to ${outputTool}, so no output. Try again.`,
    );
  }
  return replyMessage(reply, messageId, calls.length > 0 ? withUsableIds(calls, history) : calls);
}

/** What arrived of a failed reply, with every call marked as unusable. */
export function partialReply(reply: Reply, messageId: string): AIMessage {
  const error = "the reply was not finished";
  return replyMessage(
    reply,
    messageId,
    reply.calls.map(({ id, name, arguments: args }) => ({ id, name, args, error })),
  );
}

// DeepSeek's own markup for calls, old and new, and that of the open models on other servers.
const CALL_MARKUP = /<\/?\s?[｜|]{1,2}\s?(DSML\s?[｜|]|tool[▁_]calls?[▁_]begin)|<tool_call>\s*(\{|<function)/;
const INLINE_CODE = /(?<!`)`[^`\n]+`(?!`)/g;

/** Why a reply is neither an answer nor a request for tools, if it is not. */
export function findFault(finishReason: string, text: string, calls: readonly Call[]): ToolLoopError | undefined {
  if (/^(length|max_tokens)$/i.test(finishReason)) {
    return new ToolLoopError("cut_reply", "The reply was cut at the token limit. Raise maxTokens, or ask for less.");
  }
  if (finishReason === "content_filter") {
    return new ToolLoopError("filtered_reply", "The server's content filter stopped the reply. Reword the question.");
  }
  if (!isFinished(finishReason)) {
    const why = finishReason ? `with the reason "${excerpt(finishReason, 60)}"` : "before it was finished";
    return new ToolLoopError("broken_reply", `The reply ended ${why}. Try again.`);
  }
  if (CALL_MARKUP.test(text) && CALL_MARKUP.test(text.replace(INLINE_CODE, ""))) {
    return new ToolLoopError(
      "leaked_call",
      "The model wrote a tool call into its text. Try again, or shorten the history.",
    );
  }
  if (calls.length > 0) return undefined;
  if (/^(tool|function)_/i.test(finishReason)) {
    return new ToolLoopError("broken_reply", "The reply announced tool calls but held none. Try again.");
  }
  if (text.trim() === "") {
    return new ToolLoopError("empty_reply", "The model gave an empty answer. Try again, or reword the question.");
  }
  return undefined;
}

function replyMessage(reply: Reply, id: string, calls: readonly Call[]): AIMessage {
  const { head = {}, usage, logprobs } = reply;
  return new AIMessage({
    id,
    content: reply.text,
    ...callFields(calls),
    additional_kwargs: reply.reasoning ? { reasoning_content: reply.reasoning } : {},
    usage_metadata: usage && toUsage(usage),
    response_metadata: {
      model_provider: "deepseek",
      model_name: asString(head.model),
      completion_id: head.id,
      system_fingerprint: head.system_fingerprint,
      finish_reason: reply.finishReason,
      ...(usage && { usage }),
      ...(logprobs.length > 0 && { logprobs: { content: logprobs } }),
    },
  });
}

function toUsage(usage: Fields): UsageMetadata {
  const count = (value: unknown) => (typeof value === "number" ? value : undefined);
  const input = count(usage.prompt_tokens) ?? 0;
  const output = count(usage.completion_tokens) ?? 0;
  const cached = count(usage.prompt_cache_hit_tokens ?? asRecord(usage.prompt_tokens_details).cached_tokens);
  const reasoning = count(asRecord(usage.completion_tokens_details).reasoning_tokens);
  return {
    input_tokens: input,
    output_tokens: output,
    total_tokens: count(usage.total_tokens) ?? input + output,
    ...(cached !== undefined && { input_token_details: { cache_read: cached } }),
    ...(reasoning !== undefined && { output_token_details: { reasoning } }),
  };
}
