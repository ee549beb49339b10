import type { BaseLanguageModelInput } from "@langchain/core/language_models/base";
import type { BaseMessage, BaseMessageLike, SystemMessage, ToolCall, UsageMetadata } from "@langchain/core/messages";
import type { RunnableConfig, RunnableInterface, RunnableToolLike } from "@langchain/core/runnables";
import type { InteropZodType } from "@langchain/core/utils/types";
import type { ModelEvent } from "../protocol/events.js";
import type { Fields } from "../support/json.js";
import type { ServerTool, Tool } from "./tools.js";

type Awaitable<T> = T | Promise<T>;

/** A call that passed its checks. `args` are what the tool gets, after the schema's defaults and transforms. */
export type ValidCall = ToolCall & { id: string };

/** Tokens and retries; the start of each call; and each reply and each result, as soon as it is finished. */
export type LoopEvent = ModelEvent | { type: "call"; call: ValidCall } | { type: "message"; message: BaseMessage };

/** LangChain's usual config. `context` is yours: the user, the tenant, a database. */
export type RunConfig<Context = Fields> = RunnableConfig & { context?: Context };

/** Only `true` lets the call run. The model is told the `reason` of a refusal. */
export type Verdict = boolean | { reason: string };

export type Approve<Context = Fields> = (call: ValidCall, config: RunConfig<Context>) => Awaitable<Verdict>;

/** `config.system` is the system prompt, which is put before what this returns. */
export type Prepare<Context = Fields> = (
  messages: BaseMessage[],
  config: RunConfig<Context> & { system?: BaseMessage | undefined },
) => Awaitable<readonly (BaseMessageLike | object)[]>;

export interface Progress {
  messages: BaseMessage[];
  usage: UsageMetadata | undefined;
  rounds: number;
}

export interface GuardOptions<Context = Fields> {
  /** Milliseconds for one call. Default 120,000. */
  toolTimeout?: number;
  /** Characters of one result that the model sees. Default 100,000. */
  maxResultLength?: number;
  /** Asked about each valid call that is not read-only, before any call of its reply runs. */
  approve?: Approve<Context>;
  /** The MCP tools whose hints about themselves are believed, or `true` for all. Default: none. */
  trustHints?: boolean | readonly string[];
}

export interface LoopOptions<Output = unknown, Context = Fields> extends GuardOptions<Context> {
  /** Any LangChain chat model with no tools bound, alone or under withConfig, withRetry or withFallbacks. */
  model: RunnableInterface<BaseLanguageModelInput, BaseMessage>;
  /** Ordinary `tool()` objects, which the loop guards, and tools that the server runs itself. */
  tools: readonly (Tool | RunnableToolLike | ServerTool)[];
  /** Sent first in every request, and never stored. */
  system?: string | SystemMessage;
  /** Returns the messages that this request sends. The history is not changed. */
  prepare?: Prepare<Context>;
  /** Asked after each round. True ends the run with the code `stopped`. */
  stopWhen?: (progress: Progress) => Awaitable<boolean>;
  /** A zod schema for the answer. The checked value is the result's `output`. */
  output?: InteropZodType<Output>;
  /** Rounds of tool calls. Default 50. */
  maxRounds?: number;
}

export interface RunOptions<Output = unknown, Context = Fields> extends LoopOptions<Output, Context> {
  /** A question, or a history. It is never changed. */
  messages: string | readonly (BaseMessageLike | object)[];
  /** Stops the request and the running tools. */
  signal?: AbortSignal;
  /** Turns streaming on. */
  onEvent?: (event: LoopEvent) => unknown;
}

export interface RunResult<Output = unknown> {
  answer: string;
  /** The checked value, when the option `output` was given. */
  output: Output;
  /** The history that was given, and all that the run added to it. */
  messages: BaseMessage[];
  /** The sum over this run's replies; undefined when the server reports none. */
  usage: UsageMetadata | undefined;
}
