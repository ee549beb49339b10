import type { BaseChatModel } from "@langchain/core/language_models/chat_models";
import type { BaseMessage, BaseMessageLike, ToolCall, UsageMetadata } from "@langchain/core/messages";
import type { ModelEvent } from "../protocol/events.js";
import type { Tool } from "../tools/wrap.js";

/** Tokens and retries; and each reply and each result, as soon as it is finished. */
export type LoopEvent = ModelEvent | { type: "message"; message: BaseMessage };

export type Approve = (call: ToolCall & { id: string }) => boolean | Promise<boolean>;

export interface LoopOptions {
  /** Any LangChain chat model, with no tools bound. */
  model: BaseChatModel;
  /** Ordinary `tool()` objects. The loop guards them. */
  tools: readonly Tool[];
  /** Rounds of tool calls. Default 50. */
  maxRounds?: number;
  /** Milliseconds for one call. Default 120,000. */
  toolTimeout?: number;
  /** Characters of one result that the model sees. Default 100,000. */
  maxResultLength?: number;
  /** Asked about each call that is not read-only, before any call of its reply runs. */
  approve?: Approve;
}

export interface RunOptions extends LoopOptions {
  /** A question, or a history. It is never changed. */
  messages: string | readonly (BaseMessageLike | object)[];
  /** Stops the request and the running tools. */
  signal?: AbortSignal;
  /** Turns streaming on. */
  onEvent?: (event: LoopEvent) => unknown;
}

export interface RunResult {
  answer: string;
  /** The history that was given, and all that the run added to it. */
  messages: BaseMessage[];
  /** The sum over this run's replies; undefined when the server reports none. */
  usage: UsageMetadata | undefined;
}
