/* oxlint-disable typescript/no-unsafe-declaration-merging -- the interface only retypes inherited methods */
import type { CallbackManagerForLLMRun } from "@langchain/core/callbacks/manager";
import type { BaseLanguageModelInput } from "@langchain/core/language_models/base";
import type { ChatModelStreamEvent } from "@langchain/core/language_models/event";
import type { AIMessage, AIMessageChunk, BaseMessage, MessageContent } from "@langchain/core/messages";
import { ChatGenerationChunk, type ChatResult } from "@langchain/core/outputs";
import type { Runnable } from "@langchain/core/runnables";
import { ChatDeepSeek, type ChatDeepSeekCallOptions, type ChatDeepSeekInput } from "@langchain/deepseek";
import { v4 as randomUUID } from "@langchain/core/utils/uuid";
import { normalize } from "../messages/normal.js";
import { DEFAULT_MODEL, resolveConnection } from "../protocol/connection.js";
import { ToolLoopError, requireCount } from "../errors.js";
import { type Fields, asRecord, asString } from "../support/json.js";
import { JoinedChunk, type Piece, lastChunk, pullPieces, toStreamEvents, tokenChunk } from "./chunks.js";
import type { ModelEvent } from "../protocol/events.js";
import { type ThinkingOptions, httpSettings, withThinking } from "./params.js";
import { encodeRequest } from "../protocol/request.js";
import { type Exchange, send } from "../protocol/send.js";

export interface SafeChatDeepSeekInput extends ChatDeepSeekInput, ThinkingOptions {
  /** Milliseconds before the first retry; each later one waits twice as long. Default 500. */
  retryDelay?: number;
}

export interface SafeChatDeepSeekCallOptions extends ChatDeepSeekCallOptions, Pick<ThinkingOptions, "thinking"> {
  /** Streams the reply, and is told of each token and each retry. */
  onEvent?: (event: ModelEvent) => void;
  maxRetries?: number;
  /** Return a reply whose calls are all invalid, for a loop that answers them. Otherwise it is a failed attempt. */
  keepInvalidCalls?: boolean;
}

type Options = Partial<SafeChatDeepSeekCallOptions>;
type Listening = Pick<Exchange, "messageId" | "signal" | "onEvent" | "heedsRetry">;

// ChatDeepSeek takes no type parameter, so our call options are declared on its methods here.
export interface SafeChatDeepSeek {
  invoke(input: BaseLanguageModelInput, options?: Options): Promise<AIMessageChunk>;
  stream(input: BaseLanguageModelInput, options?: Options): ReturnType<ChatDeepSeek["stream"]>;
  bindTools(
    tools: Parameters<ChatDeepSeek["bindTools"]>[0],
    options?: Options,
  ): Runnable<BaseLanguageModelInput, AIMessageChunk, Options>;
}

/**
 * ChatDeepSeek that sends reasoning back, parses arguments strictly and never returns an
 * unfinished reply. It sends the request and reads the response itself.
 */
export class SafeChatDeepSeek extends ChatDeepSeek {
  thinking: ThinkingOptions["thinking"];
  reasoningEffort: ThinkingOptions["reasoningEffort"];
  maxRetries: number;
  retryDelay: number;

  constructor(model: string, fields?: Omit<SafeChatDeepSeekInput, "model">);
  constructor(fields?: SafeChatDeepSeekInput);
  constructor(first?: string | SafeChatDeepSeekInput, second?: SafeChatDeepSeekInput) {
    const fields = typeof first === "string" ? { ...second, model: first } : (first ?? {});
    const { configuration } = fields;
    const givenKey = fields.apiKey || (configuration?.apiKey ?? undefined);
    if (typeof givenKey === "function") throw new ToolLoopError("invalid_options", "apiKey must be a string.");
    const { baseURL, apiKey } = resolveConnection({ baseURL: configuration?.baseURL, apiKey: givenKey });
    const model = fields.model || fields.modelName || DEFAULT_MODEL;
    super({ ...fields, model, apiKey, configuration: { ...configuration, apiKey: undefined, baseURL } });
    this.thinking = fields.thinking;
    this.reasoningEffort = fields.reasoningEffort ?? fields.reasoning?.effort ?? undefined;
    this.maxRetries = fields.maxRetries ?? 3;
    this.retryDelay = fields.retryDelay ?? 500;
    this.timeout ??= configuration?.timeout ?? 30 * 60_000;
    requireCount("maxRetries", this.maxRetries, 0);
    requireCount("retryDelay", this.retryDelay, 0);
    requireCount("timeout", this.timeout, 1);
    if ((this.n ?? 1) !== 1)
      throw new ToolLoopError("invalid_options", "DeepSeek gives one reply a request. Leave n out.");
  }

  static override lc_name(): string {
    return "SafeChatDeepSeek";
  }

  override get lc_serializable_keys(): string[] {
    return [...super.lc_serializable_keys, "thinking", "reasoningEffort", "retryDelay"];
  }

  override get callKeys(): string[] {
    return [...super.callKeys, "thinking", "reasoningEffort", "onEvent", "keepInvalidCalls"];
  }

  override invocationParams(
    options?: this["ParsedCallOptions"],
    extra?: { streaming?: boolean },
  ): ReturnType<ChatDeepSeek["invocationParams"]> {
    return withThinking(super.invocationParams(options, extra), this, options ?? {});
  }

  /** An estimate, by DeepSeek's rule of thumb. The stock method downloads OpenAI's tokenizer. */
  override getNumTokens(content: MessageContent): Promise<number> {
    const { text } = normalize(["user", content]);
    const wide = text.replace(/[^\u0100-\uffff]+/g, "").length;
    return Promise.resolve(Math.ceil(0.3 * (text.length + wide)));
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
      const heedsRetry = !runManager.handlers.some(
        (each) => each.handleLLMNewToken && each.name !== "langchain_tracer",
      );
      for await (const chunk of this.chunks(messages, options, runManager, heedsRetry)) message = chunk.whole;
    } else {
      message = await this.ask(messages, options, { messageId: randomUUID(), signal, onEvent, heedsRetry: true });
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
    heedsRetry: boolean,
  ): AsyncGenerator<JoinedChunk> {
    const id = randomUUID();
    for await (const batch of this.pieces(messages, options, id, heedsRetry)) {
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
    heedsRetry: boolean,
  ): AsyncGenerator<Piece[]> {
    return pullPieces(options.signal, (push, signal) => {
      const onEvent = (event: ModelEvent) => {
        (options as Options).onEvent?.(event);
        if (event.type !== "retry") push(event);
      };
      return this.ask(messages, options, { messageId, signal, onEvent, heedsRetry });
    });
  }

  private async ask(
    messages: BaseMessage[],
    options: this["ParsedCallOptions"],
    listening: Listening,
  ): Promise<AIMessage> {
    const stream = (this.streaming || !!listening.onEvent) && !this.disableStreaming;
    const params: Fields = this.invocationParams(options, { streaming: stream });
    params.stream = stream;
    if (!stream) params.stream_options = undefined;
    const { body, turns } = encodeRequest(params, messages);
    return send({
      ...listening,
      post: { ...httpSettings(this.clientConfig, options), apiKey: this.apiKey as string, body },
      history: turns,
      outputTool:
        "ls_structured_output_format" in options
          ? asString(asRecord(asRecord(params.tool_choice).function).name)
          : undefined,
      timeout: this.timeout!,
      maxRetries: (options as Options).maxRetries ?? this.maxRetries,
      retryDelay: this.retryDelay,
    });
  }
}
