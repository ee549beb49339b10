import type { BaseLanguageModelInput } from "@langchain/core/language_models/base";
import { type BaseMessage, type MessageContent, SystemMessage, type UsageMetadata } from "@langchain/core/messages";
import type { RunnableConfig, RunnableInterface, RunnableToolLike } from "@langchain/core/runnables";
import {
  type InferInteropZodInput,
  type InferInteropZodOutput,
  type InteropZodType,
  interopParseAsync,
  isInteropZodSchema,
} from "@langchain/core/utils/types";
import { invalidOptions, reasonOf } from "../errors.js";
import { type Fields, isRecord } from "../support/json.js";
import type { CallOf, ValidCall } from "../tools/call-types.js";
import type { Awaitable, GuardOptions, LoopEvent, RunConfig, ServerTool, Tool } from "../tools/guard.js";
import { nearestName } from "../tools/stray-keys.js";

/** A LangChain message, live or saved; one in the API's format; a `[role, text]` pair; or a question. */
export type MessageInput =
  | BaseMessage
  | string
  | readonly [role: string, content: MessageContent]
  // `parts` is the mark of useChat's messages, which need toBaseMessages first.
  | ({ role: string; parts?: never } & OtherFields)
  | ({ type: string } & ({ content: unknown } | { data: object } | { lc: number; id: string[] }) & OtherFields);

// oxlint-disable-next-line typescript/no-explicit-any -- with `unknown`, an SDK's interface would not fit
type OtherFields = Record<string, any>;

/** `config.system` is the system prompt, which is put before what this returns. */
export type Prepare<Context = Fields, Config = RunConfig<Context>> = (
  messages: BaseMessage[],
  config: Config & { system?: BaseMessage | undefined },
) => Awaitable<readonly MessageInput[]>;

export type Tools = readonly (Tool | RunnableToolLike | ServerTool)[];
export type ContextSchema = InteropZodType | undefined;

/** The config that your functions get. With a `contextSchema`, its `context` is always there. */
export type CheckedConfig<Context, Schema> = Schema extends InteropZodType
  ? RunnableConfig & { context: InferInteropZodOutput<Schema> }
  : RunConfig<Context>;

type SystemPrompt = string | SystemMessage;

export interface Progress {
  messages: BaseMessage[];
  usage: UsageMetadata | undefined;
  rounds: number;
}

export interface LoopOptions<
  Output = unknown,
  Context = Fields,
  Given extends Tools = Tools,
  Schema extends ContextSchema = undefined,
> extends GuardOptions<CheckedConfig<Context, Schema>, CallOf<Given[number]>> {
  /** Any LangChain chat model with no tools bound, alone or under withConfig, withRetry or withFallbacks. */
  model: RunnableInterface<BaseLanguageModelInput, BaseMessage>;
  /** Ordinary `tool()` objects, which the loop guards, and tools that the server runs itself. */
  tools: Given;
  /** Sent first in every request, and never stored. A function is asked for each request. */
  system?: SystemPrompt | ((config: CheckedConfig<Context, Schema>) => Awaitable<SystemPrompt>);
  /** A zod schema that checks and types the config's `context`. */
  contextSchema?: Schema;
  /** Returns the messages that this request sends. The history is not changed. */
  prepare?: Prepare<Context, CheckedConfig<Context, Schema>>;
  /** Asked after each round. True ends the run with the code `stopped`. */
  stopWhen?: (progress: Progress) => Awaitable<boolean>;
  /** A zod schema for the answer. The checked value is the result's `output`. */
  output?: InteropZodType<Output>;
  /** Rounds of tool calls. Default 50. */
  maxRounds?: number;
}

export interface RunOptions<
  Output = unknown,
  Context = Fields,
  Given extends Tools = Tools,
  Schema extends ContextSchema = undefined,
> extends LoopOptions<Output, Context, Given, Schema> {
  /** A question, or a history. It is never changed. */
  messages: string | readonly MessageInput[];
  /** Stops the request and the running tools. */
  signal?: AbortSignal;
  /** Turns streaming on. */
  onEvent?: (event: LoopEvent<CallOf<Given[number]> | AnswerCall<NoInfer<Output>>>) => unknown;
}

/** With the option `output`, the model also calls this tool of ours. */
type AnswerCall<Output> = [Output] extends [undefined] ? never : ValidCall<"final_answer">;

/** `runManual` and `runGraph`. All of their types follow from the options, so you need not write any. */
export type RunLoop = <
  Output = undefined,
  Context = Fields,
  Given extends Tools = Tools,
  Schema extends ContextSchema = undefined,
>(
  options: RunOptions<Output, Context, Given, Schema>,
  ...config: Schema extends InteropZodType
    ? [config: RunnableConfig & { context: InferInteropZodInput<Schema> }]
    : [config?: RunConfig<Context>]
) => Promise<RunResult<Output>>;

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

export const isSystemPrompt = (value: unknown): value is SystemPrompt =>
  typeof value === "string" || SystemMessage.isInstance(value);

/** An empty text stands for no prompt. */
export const toSystemMessage = (prompt: SystemPrompt | undefined) =>
  typeof prompt !== "string" ? prompt : prompt ? new SystemMessage(prompt) : undefined;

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
  system: ["a string, a SystemMessage or a function", (value) => typeof value === "function" || isSystemPrompt(value)],
  contextSchema: ["a zod schema", isInteropZodSchema],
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

/** The config with its `context` parsed. Keys that the schema does not declare stay, since a tool may read them. */
export async function withCheckedContext<Config extends RunConfig>(
  config: Config,
  schema: ContextSchema,
): Promise<Config> {
  if (!schema) return config;
  const { context = {} } = config;
  const parsed: unknown = await interopParseAsync(schema, context).catch((cause: unknown) => {
    throw invalidOptions(`The config's context does not match contextSchema: ${reasonOf(cause)}`, cause);
  });
  return { ...config, context: isRecord(parsed) && parsed !== context ? { ...context, ...parsed } : parsed };
}
