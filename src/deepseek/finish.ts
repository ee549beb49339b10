import { AIMessage, type UsageMetadata } from "@langchain/core/messages";
import { ToolLoopError } from "../errors.js";
import { findLoss, parseArguments } from "../messages/arguments.js";
import { callFields } from "../messages/build.js";
import type { Call, Turn } from "../messages/normal.js";
import { withUsableIds } from "../messages/pairing.js";
import { asString, excerpt, tryParse } from "../support/json.js";
import type { WireUsage } from "./api-types.js";
import { type Reply, isCut, isFinished } from "./reply.js";
import { trueName } from "./tool-names.js";

export interface ReplyContext {
  /** Ours, not the completion's: LangGraph replaces a message whose id it has seen. */
  messageId: string;
  history: readonly Turn[];
  /** The name that was sent for each tool that needed another. */
  aliases?: ReadonlyMap<string, string> | undefined;
  /** A reply without a usable call to this tool is no reply. "" stands for any tool. */
  requiredCall?: string | undefined;
  /** The caller answers invalid calls. A stock loop would end on a reply that has only those. */
  keepInvalidCalls?: boolean | undefined;
  /** LangChain will parse the text, and would round a number or complete a cut object without a word. */
  isParsed?: boolean | undefined;
}

export class MissingCall extends ToolLoopError {
  constructor(name: string) {
    const message = name ? `no usable call to ${name}, so no output` : "no tool call, though one is required";
    super("broken_reply", `The reply holds ${message}. Try again.`);
  }
}

/** The one check that every calling style goes through: a finished reply, or an error. */
export function finishReply(reply: Reply, context: ReplyContext): AIMessage {
  const { messageId, history, aliases, requiredCall } = context;
  const calls = reply.calls.map(({ id, name, arguments: args, error }): Call => ({
    id,
    name: aliases?.size ? trueName(name, aliases) : name,
    ...(error ? { args, error } : parseArguments(args)),
  }));
  const fault = findFault(reply.finishReason, reply.text, calls);
  if (fault && reply.extras.has("refusal"))
    fault.message += ` It said: ${excerpt(asString(reply.extras.get("refusal")))}`;
  if (fault) throw fault;
  if (context.isParsed) requireExactJson(reply.text);
  const usable = calls.filter(({ error }) => error === undefined);
  if (requiredCall === "" ? calls.length === 0 : requiredCall && !usable.some(({ name }) => name === requiredCall)) {
    throw new MissingCall(requiredCall!);
  }
  if (calls.length > 0 && usable.length === 0 && !context.keepInvalidCalls) {
    const { name, error } = calls[0]!;
    throw new ToolLoopError(
      "broken_reply",
      `The reply holds only invalid calls. The arguments for ${excerpt(name, 128)} cannot be used, because ${error}. Try again, or pass keepInvalidCalls and answer them.`,
    );
  }
  return replyMessage(reply, messageId, calls.length > 0 ? withUsableIds(calls, history) : calls);
}

function requireExactJson(text: string): void {
  // LangChain also reads JSON in a code fence.
  const json = [text, text.split(/```(?:json)?/)[1] ?? ""].find((each) => tryParse(each) !== undefined);
  const why = json === undefined ? "it is not valid JSON" : findLoss(json);
  if (why) throw new ToolLoopError("broken_reply", `The reply cannot be used as output, because ${why}. Try again.`);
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

const BAD_ENDING =
  /^(insufficient_system_resource|abort(ed)?|cancell?ed|(\w+_)?error|timeout|malformed_\w+|incomplete)$/i;
const FILTERED =
  /^(content_filter(ed)?|refusal|safety|sensitive|recitation|prohibited_content|blocklist|guardrail_intervened)$/i;

/** The same check for another provider's model. They have many words for a good ending, so an unknown one passes. */
export function findOtherFault(reason: string, text: string, calls: readonly Call[]): ToolLoopError | undefined {
  const isKnown = isFinished(reason) || isCut(reason) || BAD_ENDING.test(reason) || FILTERED.test(reason);
  return findFault(isKnown ? reason : "stop", text, calls);
}

/** Why a reply is neither an answer nor a request for tools, if it is not. */
export function findFault(finishReason: string, text: string, calls: readonly Call[]): ToolLoopError | undefined {
  if (isCut(finishReason)) {
    return new ToolLoopError("cut_reply", "The reply was cut at the token limit. Raise maxTokens, or ask for less.");
  }
  if (FILTERED.test(finishReason)) {
    return new ToolLoopError("filtered_reply", "The server's content filter stopped the reply. Reword the question.");
  }
  if (!isFinished(finishReason)) {
    const why = finishReason ? `with the reason "${excerpt(finishReason, 60)}"` : "before it was finished";
    return new ToolLoopError("broken_reply", `The reply ended ${why}. Try again.`);
  }
  if (hasLeakedCall(text) && !onlyRepeats(text, calls)) {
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
  const { id: completionId, model, system_fingerprint: fingerprint, ...others } = head;
  const extras = Object.fromEntries(reply.extras);
  if (reply.reasoning) extras.reasoning_content = reply.reasoning;
  return new AIMessage({
    id,
    content: reply.text,
    ...callFields(calls),
    additional_kwargs: extras,
    usage_metadata: usage && toUsage(usage),
    response_metadata: {
      ...others,
      model_provider: "deepseek",
      model_name: asString(model),
      completion_id: completionId,
      system_fingerprint: fingerprint,
      finish_reason: reply.finishReason,
      ...(reply.reasoningField && { reasoning_field: reply.reasoningField }),
      ...(usage && { usage }),
      ...(Object.keys(logprobs).length > 0 && { logprobs }),
    },
  });
}

function toUsage(usage: WireUsage): UsageMetadata {
  const count = (value: unknown) => (typeof value === "number" ? value : undefined);
  const input = count(usage.prompt_tokens) ?? 0;
  const output = count(usage.completion_tokens) ?? 0;
  const cached = count(usage.prompt_cache_hit_tokens ?? usage.prompt_tokens_details?.cached_tokens);
  const reasoning = count(usage.completion_tokens_details?.reasoning_tokens);
  return {
    input_tokens: input,
    output_tokens: output,
    total_tokens: count(usage.total_tokens) ?? input + output,
    ...(cached !== undefined && { input_token_details: { cache_read: cached } }),
    ...(reasoning !== undefined && { output_token_details: { reasoning } }),
  };
}

// DeepSeek's own markup for calls, old and new, and that of the open models on other servers.
const CALL_MARKUP = /<\/?\s?[｜|]{1,2}\s?(DSML\s?[｜|]|tool[▁_]calls?[▁_]begin)|<tool_call>\s*(\{|<function)/;
const INLINE_CODE = /(?<!`)(?:`[^`\n]+`|``[^`\n]+``|```[^`\n]+```)(?!`)/g;
const FENCE = /^[\s>]*(?:(?:[-*+]|\d+[.)]) +)?(`{3,}|~{3,})([^`]*)$/;

/** True when the text holds a call's markup. An answer may show that markup as code. */
const hasLeakedCall = (text: string) =>
  CALL_MARKUP.test(text) && CALL_MARKUP.test(withoutCodeBlocks(text).replace(INLINE_CODE, ""));

/** Some servers, such as mistral.rs, parse a call and also leave it in the text. Then no call is lost. */
function onlyRepeats(text: string, calls: readonly Call[]): boolean {
  const written = text.split(/<tool_call>|tool[▁_]call[▁_]begin|invoke name=/).slice(1);
  const isParsed = (markup: string) => calls.some(({ name }) => markup.includes(name));
  return written.length > 0 && written.length <= calls.length && written.every(isParsed);
}

/** A block that is never closed stays, since a leak can cut one short. */
function withoutCodeBlocks(text: string): string {
  const kept: string[] = [];
  let open: { fence: string; at: number } | undefined;
  for (const line of text.split("\n")) {
    const [, fence, rest] = FENCE.exec(line) ?? [];
    kept.push(line);
    if (!fence) continue;
    if (!open) open = { fence, at: kept.length - 1 };
    else if (fence.startsWith(open.fence) && rest!.trim() === "") [kept.length, open] = [open.at, undefined];
  }
  return kept.join("\n");
}
