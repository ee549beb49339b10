import { SystemMessage } from "@langchain/core/messages";
import { isInteropZodSchema } from "@langchain/core/utils/types";
import { ToolLoopError } from "../errors.js";
import { isRecord } from "../support/json.js";
import { nearestName } from "../support/nearest-name.js";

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
  ...["checkpointer", "store", "stateSchema"].map((key) => [key, "Only createGraph takes it."] as const),
  ...["messages", "signal"].map((key) => [key, "Give it to invoke or stream."] as const),
  ["onEvent", "Use a stream mode in its place."],
]);

const invalid = (message: string) => new ToolLoopError("invalid_options", message);

/** A mistyped `approve` would let every call run, so nothing unknown is let through. */
export function checkOptions(options: unknown, rules: OptionRules): void {
  if (!isRecord(options)) throw invalid("The options must be an object, such as { model, tools, messages }.");
  for (const [name, value] of Object.entries(options)) {
    if (!Object.hasOwn(rules, name)) {
      const advice = ELSEWHERE.get(name) ?? `Did you mean "${nearestName(name, Object.keys(rules)).name}"?`;
      throw invalid(`There is no option "${name}" here. ${advice} The options are: ${Object.keys(rules).join(", ")}.`);
    }
    const [expected, test] = rules[name]!;
    if (value !== undefined && !test(value)) throw invalid(`${name} must be ${expected}.`);
  }
}

/** A config may hold keys of LangGraph's or of the user's, so only a misplaced or mistyped one is refused. */
export function checkConfig(config: unknown): void {
  if (!isRecord(config)) throw invalid("The config must be an object, such as { context }.");
  for (const key of Object.keys(config)) {
    if (key === "signal" || CONFIG_KEYS.includes(key)) continue;
    const { name, isClose } = nearestName(key, [...CONFIG_KEYS, ...Object.keys(RUN_OPTIONS)]);
    if (!isClose) continue;
    const where = name! in RUN_OPTIONS ? ", among the options and not in the config" : "";
    throw invalid(`The config has no key "${key}". Did you mean "${name}"${where}?`);
  }
}
