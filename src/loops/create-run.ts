import type { BaseMessage } from "@langchain/core/messages";
import { requireToolNames } from "../deepseek/tool-names.js";
import { ToolLoopError, invalidOptions, requireCount } from "../errors.js";
import { isRecord } from "../support/json.js";
import { type Guard, type RunConfig, createGuard, isTool } from "../tools/guard.js";
import { type BoundModel, bindModel } from "./checked-model.js";
import { type LoopOptions, toSystemMessage } from "./options.js";
import { type AnswerTool, answerTool } from "./typed-answer.js";

/** The checked options of one run, which every step takes first. */
export interface Run extends Guard, Pick<LoopOptions, "contextSchema" | "prepare" | "stopWhen"> {
  model: BoundModel;
  system: BaseMessage | ((config: RunConfig) => unknown) | undefined;
  /** With the option `output`: the tool through which the model gives the value. */
  output: AnswerTool | undefined;
  maxRounds: number;
  /** The error that ends the run, if one does, by the last message of a round. So `stopWhen` is asked once a round. */
  stops: WeakMap<BaseMessage, Promise<ToolLoopError | undefined>>;
}

/** Step 1: checks the options, and binds the tools to the model. */
export function createRun(options: LoopOptions, config: RunConfig): Run {
  const { system, contextSchema, prepare, stopWhen, output, maxRounds = 50 } = options;
  requireCount("maxRounds", maxRounds, 0);
  const answer = output && answerTool(output);
  const offered = [...checkedTools(options), ...(answer ? [answer] : [])];
  const tools = offered.filter(isTool);
  requireToolNames(tools.map(({ name }) => name));
  const guard = createGuard(options, tools, config);
  return {
    model: bindModel(options.model, offered),
    system: typeof system === "function" ? system : toSystemMessage(system),
    contextSchema,
    prepare,
    stopWhen,
    output: answer,
    maxRounds,
    stops: new WeakMap(),
    ...guard,
  };
}

// This accepts the server tools of any provider. It refuses a function that has a definition but no code.
const runsOnServer = (value: unknown) => isRecord(value) && typeof value.type === "string" && value.type !== "function";

function checkedTools({ tools, trustHints }: LoopOptions): LoopOptions["tools"] {
  if (!Array.isArray(tools) || !tools.every((each) => isTool(each) || runsOnServer(each))) {
    throw new ToolLoopError(
      "invalid_tools",
      "tools must be an array of tools made with tool() from @langchain/core/tools.",
    );
  }
  for (const name of Array.isArray(trustHints) ? trustHints : []) {
    if (tools.some((tool) => tool.name === name)) continue;
    throw invalidOptions(`trustHints names "${name}", but no tool has that name.`);
  }
  return tools;
}
