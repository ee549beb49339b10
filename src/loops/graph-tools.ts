import type { ToolCall, ToolMessage } from "@langchain/core/messages";
import type { ToolRunnableConfig } from "@langchain/core/tools";
import { Command } from "@langchain/langgraph";
import { asRecord } from "../support/json.js";
import type { Outcome } from "../tools/guard.js";
import { textOf } from "../tools/text.js";
import { type State, openCalls } from "./graph-state.js";

/** What ToolNode gets for a call's outcome. */
export function toGraphOutput(outcome: Outcome, call: ToolCall, config?: ToolRunnableConfig): ToolMessage | Command {
  const { result, pause, command, otherMessages = [] } = outcome;
  if (pause) {
    if (openCalls(asRecord(config).state as State).length === 1) throw pause;
    // LangGraph gives a step's answers out in the order in which it is asked, and calls that run
    // together ask in any order. So this one stays open, and runs again in a step of its own.
    return new Command({ update: { alone: [call.id] } });
  }
  if (config?.configurable?.__pregel_checkpointer) result.artifact = storable(result.artifact);
  if (!command) return result;
  if (asRecord(command).graph === Command.PARENT) return command as Command;
  // No `goto`, which could pass by approval. The result comes last, so that the rest is not taken
  // for a new question; the model node moves it up to its call.
  return new Command({ update: { messages: [...otherMessages, result] } });
}

/** LangGraph stores a placeholder for the whole thread if one value in it has no JSON form. */
function storable(artifact: unknown): unknown {
  try {
    JSON.stringify(artifact);
    return artifact;
  } catch {
    return nearestJson(artifact);
  }
}

function nearestJson(artifact: unknown): unknown {
  try {
    // In an array, so that a lone bigint is written as JSON too.
    return JSON.parse(textOf([artifact]))[0];
  } catch {
    return "(an artifact that cannot be stored)";
  }
}
