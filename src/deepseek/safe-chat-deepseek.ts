import type { CallbackManagerForLLMRun } from "@langchain/core/callbacks/manager";
import type { BaseLanguageModelInput, StructuredOutputMethodOptions } from "@langchain/core/language_models/base";
import type { ChatModelStreamEvent } from "@langchain/core/language_models/event";
import type { ModelProfile } from "@langchain/core/language_models/profile";
import type { AIMessage, AIMessageChunk, BaseMessage, MessageContent } from "@langchain/core/messages";
import { ChatGenerationChunk, type ChatResult } from "@langchain/core/outputs";
import type { Runnable } from "@langchain/core/runnables";
import { LangChainTracer } from "@langchain/core/tracers/tracer_langchain";
import type { SerializableSchema } from "@langchain/core/utils/standard_schema";
import type { InteropZodType } from "@langchain/core/utils/types";
import { v4 as randomUUID } from "@langchain/core/utils/uuid";
import { ChatDeepSeek, type ChatDeepSeekCallOptions, type ChatDeepSeekInput } from "@langchain/deepseek";
import { invalidOptions, requireCount } from "../errors.js";
import { toMessage } from "../messages/build.js";
import { normalizeAll } from "../messages/normal.js";
import { estimateTokens } from "../messages/tokens.js";
import type { Fields } from "../support/json.js";
import type { RequestSettings } from "./api-types.js";
import { ask } from "./ask.js";
import { JoinedChunk, type ReplyPiece, lastChunk, pullPieces, toStreamEvents, tokenChunk } from "./chunks.js";
import { DEFAULT_MODEL, resolveConnection } from "./connection.js";
import { checkModelFields } from "./fields.js";
import { type Dialect, chooseDialect, profileOf } from "./models.js";
import {
  type SamplingOptions,
  type ThinkingOptions,
  completeParams,
  describeIfRecursive,
  withRecursionDescribed,
} from "./params.js";
import type { ModelEvent } from "./reply.js";

export interface SafeChatDeepSeekInput extends ChatDeepSeekInput, ThinkingOptions {
  /** Milliseconds before the first retry; each later one waits twice as long. Default 500. */
  retryDelay?: number;
  /** Which server this is. Default: what its host or port is known to be, else "deepseek". */
  dialect?: Dialect;
}

export interface SafeChatDeepSeekCallOptions
  extends ChatDeepSeekCallOptions, SamplingOptions, Pick<ThinkingOptions, "thinking"> {
  /** Streams the reply, and is told of each token and each retry. */
  onEvent?: (event: ModelEvent) => void;
  maxRetries?: number;
  /** Return a reply whose calls are all invalid, for a loop that answers them. Otherwise it is a failed attempt. */
  keepInvalidCalls?: boolean;
}

// oxlint-disable-next-line typescript/no-explicit-any -- LangChain's own signature has it
type AnyRecord = Record<string, any>;
type OutputSchema<Output> = InteropZodType<Output> | SerializableSchema<Output> | AnyRecord;

type Options = Partial<SafeChatDeepSeekCallOptions>;

/**
 * ChatDeepSeek that sends reasoning back, parses arguments strictly and never returns an
 * unfinished reply. It sends the request and reads the response itself.
 */
export class SafeChatDeepSeek extends ChatDeepSeek {
  thinking: ThinkingOptions["thinking"];
  reasoningEffort: ThinkingOptions["reasoningEffort"];
  dialect: Dialect;
  maxRetries: number;
  retryDelay: number;
  maxConcurrency: number | undefined;
  onFailedAttempt: SafeChatDeepSeekInput["onFailedAttempt"];

  constructor(model: string, fields?: Omit<SafeChatDeepSeekInput, "model">);
  constructor(fields?: SafeChatDeepSeekInput);
  constructor(first?: string | SafeChatDeepSeekInput, second?: SafeChatDeepSeekInput) {
    const fields = typeof first === "string" ? { ...second, model: first } : (first ?? {});
    checkModelFields(fields);
    if (fields.maxConcurrency !== undefined) requireCount("maxConcurrency", fields.maxConcurrency, 1);
    const { configuration, baseUrl } = fields as typeof fields & { baseUrl?: string };
    const givenKey = fields.apiKey || (configuration?.apiKey ?? undefined);
    if (typeof givenKey === "function") throw invalidOptions("apiKey must be a string.");
    const { baseURL, apiKey } = resolveConnection({ baseURL: configuration?.baseURL ?? baseUrl, apiKey: givenKey });
    const model = fields.model || fields.modelName || DEFAULT_MODEL;
    // Named even when undefined, so that LangChain does not fill them from OPENAI_* variables.
    const own = { apiKey: undefined, organization: configuration?.organization, baseURL };
    super({ ...fields, model, apiKey, configuration: { ...configuration, ...own } });
    this.dialect = chooseDialect(fields.dialect, baseURL);
    this.thinking = fields.thinking;
    this.reasoningEffort = fields.reasoningEffort ?? fields.reasoning?.effort ?? undefined;
    this.maxRetries = fields.maxRetries ?? configuration?.maxRetries ?? 3;
    this.retryDelay = fields.retryDelay ?? 500;
    this.maxConcurrency = fields.maxConcurrency;
    this.onFailedAttempt = fields.onFailedAttempt;
    this.name = (fields as { name?: string }).name;
    this.timeout ??= configuration?.timeout ?? 30 * 60_000;
    requireCount("maxRetries", this.maxRetries, 0);
    requireCount("retryDelay", this.retryDelay, 0);
    requireCount("timeout", this.timeout, 1);
  }

  static override lc_name(): string {
    return "SafeChatDeepSeek";
  }

  override get lc_serializable_keys(): string[] {
    return [...super.lc_serializable_keys, "thinking", "reasoningEffort", "retryDelay", "dialect"];
  }

  override get callKeys(): string[] {
    return [...super.callKeys, "thinking", "reasoningEffort", "onEvent", "keepInvalidCalls"];
  }

  override invocationParams(
    options?: this["ParsedCallOptions"],
    extra?: { streaming?: boolean },
  ): ReturnType<ChatDeepSeek["invocationParams"]> {
    const params = super.invocationParams(Object.assign({}, options, { tools: undefined }), extra);
    completeParams(params as RequestSettings, this, (options ?? {}) as Fields);
    return params;
  }

  override get profile(): ModelProfile {
    return { ...profileOf(this.model) };
  }

  /** An estimate of all that these messages add to a request. Give it to `trimMessages` as its `tokenCounter`. */
  readonly countTokens = (messages: readonly unknown[]): number =>
    normalizeAll(messages).reduce((sum, turn) => sum + estimateTokens(turn), 0);

  /** The stock methods download OpenAI's tokenizer. */
  override getNumTokens(content: MessageContent): Promise<number> {
    return Promise.resolve(this.countTokens([["ai", content]]) - this.countTokens([""]));
  }

  override getNumTokensFromMessages(messages: BaseMessage[]) {
    const countPerMessage = normalizeAll(messages).map(estimateTokens);
    return Promise.resolve({ totalCount: countPerMessage.reduce((sum, count) => sum + count, 0), countPerMessage });
  }

  override bindTools(
    tools: Parameters<ChatDeepSeek["bindTools"]>[0],
    options?: Options,
  ): Runnable<BaseLanguageModelInput, AIMessageChunk, Options> {
    return super.bindTools(tools.map(withRecursionDescribed), options);
  }

  override withStructuredOutput<Output extends AnyRecord = AnyRecord>(
    schema: OutputSchema<Output>,
    config?: StructuredOutputMethodOptions<false>,
  ): Runnable<BaseLanguageModelInput, Output>;
  override withStructuredOutput<Output extends AnyRecord = AnyRecord>(
    schema: OutputSchema<Output>,
    config?: StructuredOutputMethodOptions<true>,
  ): Runnable<BaseLanguageModelInput, { raw: BaseMessage; parsed: Output }>;
  override withStructuredOutput<Output extends AnyRecord = AnyRecord>(
    schema: OutputSchema<Output>,
    config?: StructuredOutputMethodOptions<boolean>,
  ): Runnable<BaseLanguageModelInput, Output | { raw: BaseMessage; parsed: Output }>;
  override withStructuredOutput(schema: AnyRecord, config?: StructuredOutputMethodOptions<boolean>) {
    const json = describeIfRecursive(schema, "the output");
    // As a standard schema, it keeps zod's own check of the reply.
    const described = json && { "~standard": { ...schema["~standard"], jsonSchema: { input: () => json } } };
    return super.withStructuredOutput(described ?? schema, config);
  }

  override async invoke(input: BaseLanguageModelInput, options?: Options): Promise<AIMessageChunk> {
    const messages = withMessages(input);
    const unseen = this.cache ? unseenByCache(messages) : [];
    return super.invoke(messages, unseen.length > 0 ? ({ ...options, unseen } as Options) : options);
  }

  override async stream(input: BaseLanguageModelInput, options?: Options): ReturnType<ChatDeepSeek["stream"]> {
    return super.stream(withMessages(input), options);
  }

  /** Only what changes the request. LangGraph adds options that differ in every run. */
  override _getSerializedCacheKeyParametersForCall(options: this["ParsedCallOptions"]): string {
    const { tool_choice: choice, keepInvalidCalls, unseen, headers } = options as Fields;
    const key = { ...this.invocationParams(options), choice, keepInvalidCalls, unseen, headers };
    return super._getSerializedCacheKeyParametersForCall(key as typeof options);
  }

  override async _generate(
    messages: BaseMessage[],
    options: this["ParsedCallOptions"],
    runManager?: CallbackManagerForLLMRun,
  ): Promise<ChatResult> {
    const { signal, onEvent } = options as Options;
    let message: AIMessage | undefined;
    if ((this.streaming || onEvent) && runManager?.handlers.length) {
      // A callback cannot take tokens back. A trace only notes them.
      const canDiscardTokens = !runManager.handlers.some(
        (each) => each.handleLLMNewToken && !(each instanceof LangChainTracer),
      );
      for await (const chunk of this.chunks(messages, options, runManager, canDiscardTokens)) message = chunk.whole;
    } else {
      message = await ask(this, messages, options, {
        messageId: randomUUID(),
        signal,
        onEvent,
        canDiscardTokens: true,
      });
    }
    const { content, usage_metadata: usage } = message!;
    const tokenUsage = usage && {
      promptTokens: usage.input_tokens,
      completionTokens: usage.output_tokens,
      totalTokens: usage.total_tokens,
    };
    return { generations: [{ text: content as string, message: message! }], llmOutput: tokenUsage && { tokenUsage } };
  }

  override _streamResponseChunks(
    messages: BaseMessage[],
    options: this["ParsedCallOptions"],
    runManager?: CallbackManagerForLLMRun,
  ): AsyncGenerator<ChatGenerationChunk> {
    return this.chunks(messages, options, runManager, false);
  }

  override _streamChatModelEvents(
    messages: BaseMessage[],
    options: this["ParsedCallOptions"],
  ): AsyncGenerator<ChatModelStreamEvent> {
    const id = randomUUID();
    return toStreamEvents(this.pieces(messages, options, id, false), id);
  }

  private async *chunks(
    messages: BaseMessage[],
    options: this["ParsedCallOptions"],
    runManager: CallbackManagerForLLMRun | undefined,
    canDiscardTokens: boolean,
  ): AsyncGenerator<JoinedChunk> {
    const id = randomUUID();
    for await (const batch of this.pieces(messages, options, id, canDiscardTokens)) {
      for (const piece of batch) {
        options.signal?.throwIfAborted();
        const whole = piece.type === "ai" ? piece : undefined;
        const message = piece.type === "ai" ? lastChunk(piece) : tokenChunk(piece, id);
        const text = message.content as string;
        if (runManager) {
          const chunk = new ChatGenerationChunk({ message, text });
          await runManager.handleLLMNewToken(text, undefined, undefined, undefined, undefined, { chunk });
        }
        yield new JoinedChunk({ message, text }, whole);
      }
    }
  }

  private pieces(
    messages: BaseMessage[],
    options: this["ParsedCallOptions"],
    messageId: string,
    canDiscardTokens: boolean,
  ): AsyncGenerator<ReplyPiece[]> {
    return pullPieces(options.signal, (push, signal) => {
      const onEvent = (event: ModelEvent) => {
        (options as Options).onEvent?.(event);
        if (event.type === "text" || event.type === "reasoning") push(event);
      };
      return ask(this, messages, options, { messageId, signal, onEvent, canDiscardTokens });
    });
  }
}

/** LangChain's own coercion refuses `latest_reminder`, and fails on bad arguments. */
const withMessages = (input: BaseLanguageModelInput) => (Array.isArray(input) ? input.map(toMessage) : input);

/** A cache knows a history by its text, in which every image is "[image]" and an invalid call is nothing. */
function unseenByCache(input: BaseLanguageModelInput): unknown[] {
  const messages = typeof input === "string" ? [] : Array.isArray(input) ? input : input.toChatMessages();
  return normalizeAll(messages).flatMap(({ parts = [], calls, extras }) => [
    ...parts,
    ...calls.flatMap(({ args, error }) => (error ? args : [])),
    ...(extras ? [extras] : []),
  ]);
}
