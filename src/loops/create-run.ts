import { type BaseMessage, SystemMessage } from "@langchain/core/messages";
import { requireToolNames } from "../deepseek/tool-names.js";
import { ToolLoopError, reasonOf, requireCount } from "../errors.js";
import { asRecord } from "../support/json.js";
import { type Tool, isTool } from "../tools/guard.js";
import { type BoundModel, bindModel } from "./checked-model.js";
import type { GuardOptions, LoopEvent, LoopOptions, RunConfig } from "./options.js";
import { type AnswerTool, answerTool } from "./typed-answer.js";

/** What `planCalls` and `runTool` need. */
export interface Guard extends Required<Omit<GuardOptions, "approve">>, Pick<GuardOptions, "approve"> {
  tools: readonly Tool[];
  /** Goes to the model, the tools and the user's functions. Its `signal` stops the run. */
  config: RunConfig;
  /** Never throws: a listener that fails aborts the signal. */
  emit?: ((event: LoopEvent) => void) | undefined;
}

/** The checked options of one run, which every step takes first. */
export interface Run extends Guard, Pick<LoopOptions, "prepare" | "stopWhen"> {
  model: BoundModel;
  system: BaseMessage | undefined;
  /** With the option `output`: the tool through which the model gives the value. */
  output: AnswerTool | undefined;
  maxRounds: number;
  /** What `stopWhen` said, by the last message of the round, so that it is asked once a round. */
  stops: WeakMap<BaseMessage, Promise<boolean>>;
}

export function createGuard(options: GuardOptions, tools: readonly Tool[], config: RunConfig): Guard {
  const { approve, toolTimeout = 120_000, maxResultLength = 100_000, trustHints = false } = options;
  requireCount("toolTimeout", toolTimeout, 1);
  requireCount("maxResultLength", maxResultLength, 100);
  return { tools, config, approve, toolTimeout, maxResultLength, trustHints };
}

/** Step 1: checks the options, and binds the tools to the model. */
export function createRun(options: LoopOptions, config: RunConfig): Run {
  const { system, prepare, stopWhen, output, maxRounds = 50 } = options;
  requireCount("maxRounds", maxRounds, 0);
  const answer = output && answerTool(output);
  const offered = [...checkedTools(options), ...(answer ? [answer] : [])];
  const tools = offered.filter(isTool);
  requireToolNames(tools.map(({ name }) => name));
  return {
    ...createGuard(options, tools, config),
    model: bindModel(options.model, offered),
    system: typeof system !== "string" ? system : system ? new SystemMessage(system) : undefined,
    prepare,
    stopWhen,
    output: answer,
    maxRounds,
    stops: new WeakMap(),
  };
}

// Any provider's, so not only DeepSeek's. A function that is only described has nobody to run it.
const runsOnServer = (value: unknown) =>
  typeof asRecord(value).type === "string" && asRecord(value).type !== "function";

function checkedTools({ tools, trustHints }: LoopOptions): LoopOptions["tools"] {
  if (!Array.isArray(tools) || !tools.every((each) => isTool(each) || runsOnServer(each))) {
    throw new ToolLoopError(
      "invalid_tools",
      "tools must be an array of tools made with tool() from @langchain/core/tools.",
    );
  }
  for (const name of Array.isArray(trustHints) ? trustHints : []) {
    if (tools.some((tool) => tool.name === name)) continue;
    throw new ToolLoopError("invalid_options", `trustHints names "${name}", but no tool has that name.`);
  }
  return tools;
}

/** The error for a function of the user's that threw. */
export const callbackFailure = (name: string, cause: unknown) =>
  new ToolLoopError("callback_failed", `${name} threw: ${reasonOf(cause)}`, { cause });

/** Why the run's signal has aborted: the caller stopped it, or `onEvent` failed. */
export function abortError({ config }: Guard): ToolLoopError {
  const cause: unknown = config.signal?.reason;
  if (cause instanceof ToolLoopError && cause.code === "callback_failed") return cause;
  return new ToolLoopError("aborted", "The run was stopped. To go on, send error.messages again.", { cause });
}
