import type { BaseLanguageModelInput } from "@langchain/core/language_models/base";
import { type BaseMessage, type BaseMessageLike, SystemMessage, type UsageMetadata } from "@langchain/core/messages";
import type { RunnableInterface, RunnableToolLike } from "@langchain/core/runnables";
import { type InteropZodType, isInteropZodSchema } from "@langchain/core/utils/types";
import { invalidOptions } from "../errors.js";
import { type Fields, isRecord } from "../support/json.js";
import type { Awaitable, GuardOptions, LoopEvent, RunConfig, ServerTool, Tool } from "../tools/guard.js";
import { nearestName } from "../tools/stray-keys.js";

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

/** For each option: what it must be, and the test of that. Those that `createRun` reads closely pass here. */
export type OptionRules = Record<string, [expected: string, test: (value: unknown) => boolean]>;

export const ANYTHING: OptionRules[string] = ["", () => true];
const FUNCTION: OptionRules[string] = ["a function", (value) => typeof value === "function"];

export const GUARD_OPTIONS = {
  toolTimeout: ANYTHING,
  maxResultLength: ANYTHING,
  approve: FUNCTION,
  trustHints: ["true, or a list of tool names", (value) => typeof value === "boolean" || Array.isArray(value)],
} satisfies OptionRules;

export const LOOP_OPTIONS = {
  model: ANYTHING,
  tools: ANYTHING,
  system: ["a string or a SystemMessage", (value) => typeof value === "string" || SystemMessage.isInstance(value)],
  prepare: FUNCTION,
  stopWhen: FUNCTION,
  output: ["a zod schema", isInteropZodSchema],
  maxRounds: ANYTHING,
  ...GUARD_OPTIONS,
} satisfies OptionRules;

export const RUN_OPTIONS = {
  ...LOOP_OPTIONS,
  messages: ANYTHING,
  signal: ["an AbortSignal", (value) => isRecord(value) && "aborted" in value],
  onEvent: FUNCTION,
} satisfies OptionRules;

const CONFIG_KEYS = "context configurable callbacks tags metadata runName runId maxConcurrency timeout".split(" ");

/** Where an option that is real, but not here, belongs. */
const ELSEWHERE = new Map([
  ...CONFIG_KEYS.map((key) => [key, "It goes in the config, which is the second argument of a run."] as const),
  ...["checkpointer", "compact", "store", "stateSchema"].map((key) => [key, "Only createGraph takes it."] as const),
  ...["messages", "signal"].map((key) => [key, "Give it to invoke or stream."] as const),
  ["onEvent", "Use a stream mode in its place."],
]);

/** A mistyped `approve` would let every call run, so nothing unknown is let through. */
export function checkOptions(options: unknown, rules: OptionRules): void {
  if (!isRecord(options)) throw invalidOptions("The options must be an object, such as { model, tools, messages }.");
  for (const [name, value] of Object.entries(options)) {
    if (!Object.hasOwn(rules, name)) {
      const advice = ELSEWHERE.get(name) ?? `Did you mean "${nearestName(name, Object.keys(rules)).name}"?`;
      throw invalidOptions(
        `There is no option "${name}" here. ${advice} The options are: ${Object.keys(rules).join(", ")}.`,
      );
    }
    const [expected, test] = rules[name]!;
    if (value !== undefined && !test(value)) throw invalidOptions(`${name} must be ${expected}.`);
  }
}

/** A config may hold any key. One of our own options is refused, since it would have no effect there. */
export function checkConfig(config: unknown): void {
  if (!isRecord(config)) throw invalidOptions("The config must be an object, such as { context }.");
  const misplaced = Object.keys(config).find((key) => key !== "signal" && Object.hasOwn(RUN_OPTIONS, key));
  if (misplaced) throw invalidOptions(`"${misplaced}" goes among the options, and not in the config.`);
}
