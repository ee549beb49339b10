import type { RunnableConfig } from "@langchain/core/runnables";
import {
  type BaseCheckpointSaver,
  type BaseStore,
  END,
  START,
  Send,
  StateGraph,
  interrupt,
} from "@langchain/langgraph";
import { ToolNode } from "@langchain/langgraph/prebuilt";
import { z } from "zod/v4";
import { ToolLoopError } from "../errors.js";
import type { PlannedCall } from "../tools/plan.js";
import type { Tool } from "../tools/wrap.js";
import { bindModel } from "./ask-model.js";
import {
  LoopState,
  type State,
  appended,
  closeOpenCalls,
  narrowedTo,
  openCalls,
  withDistinctIds,
} from "./graph-state.js";
import { toGraphOutput } from "./graph-tools.js";
import type { Approve, LoopOptions, RunOptions, RunResult } from "./options.js";
import { type Run, runLoop } from "./run.js";
import { Toolbox } from "./toolbox.js";

export interface GraphOptions extends Omit<LoopOptions, "approve"> {
  /** "interrupt" pauses the graph with `{ calls }`. Resume with `true`, or with the approved ids. */
  approve?: Approve | "interrupt";
  checkpointer?: BaseCheckpointSaver;
  store?: BaseStore;
}

const Verdict = z.union([z.boolean(), z.array(z.string())]);

function pauseForVerdict(calls: PlannedCall[]): Approve {
  const verdict = interrupt({ calls }, { responseSchema: Verdict });
  return ({ id }) => verdict === true || (Array.isArray(verdict) && verdict.includes(id));
}

/** The same loop as a compiled LangGraph, in which the stock ToolNode runs the tools. */
export const createGraph = (options: GraphOptions) => buildGraph(options, {});

export function runGraph(options: RunOptions): Promise<RunResult> {
  // The signal goes to the model and the tools, not to LangGraph, which would drop finished results.
  return runLoop(options, { canPause: true }, async (messages, run) => {
    const graph = buildGraph({ ...options, approve: run.approve }, run);
    const state = await graph.invoke({ messages: withDistinctIds(messages) });
    if (state.messages.at(-1)?.type === "ai" && openCalls(state).length === 0) return state.messages;
    const message = "A tool paused or left the graph before an answer. Use createGraph, with a checkpointer.";
    throw new ToolLoopError("interrupted", message, { messages: closeOpenCalls(state.messages) });
  });
}

function buildGraph({ approve, checkpointer, store, ...options }: GraphOptions, run: Run) {
  const runOf = (config?: RunnableConfig): Run => ({ ...run, signal: run.signal ?? config?.signal });
  const toolbox = new Toolbox(options, { runOf, toOutput: toGraphOutput });
  const askModel = bindModel(options);

  async function callModel(state: State, config: RunnableConfig) {
    const rounds = state.messages.at(-1)?.type === "tool" ? (state.rounds ?? 0) : 0;
    const history = closeOpenCalls(state.messages);
    const reply = await askModel(history, rounds, runOf(config));
    return { messages: appended(state, history, reply), rounds: rounds + 1, refused: [], alone: [] };
  }

  async function askApproval(state: State) {
    const calls = openCalls(state);
    const decide = approve === "interrupt" ? pauseForVerdict(toolbox.needingApproval(calls)) : approve;
    return { refused: await toolbox.findRefused(calls, decide) };
  }

  // One batch is one step, and so one checkpoint: a finished call is never run again.
  function nextBatch(state: State) {
    const [batch] = toolbox.batches(openCalls(state), state.refused, state.alone);
    return batch ? new Send("tools", narrowedTo(batch, state)) : "model";
  }

  function afterModel(state: State) {
    const calls = openCalls(state);
    if (calls.length === 0) return END;
    return approve && toolbox.needingApproval(calls).length > 0 ? "approve" : nextBatch(state);
  }

  return (
    new StateGraph(LoopState)
      .addNode("model", callModel)
      .addNode("approve", askApproval)
      .addNode("tools", new ToolNode([...toolbox.tools.values()] as unknown as Tool[]))
      .addEdge(START, "model")
      .addConditionalEdges("model", afterModel, ["approve", "tools", END])
      .addConditionalEdges("approve", nextBatch, ["tools"])
      .addConditionalEdges("tools", nextBatch, ["tools", "model"])
      .compile({ checkpointer, store })
      // maxRounds bounds the run. "sync" stores each step before the next one starts.
      .withConfig({ recursionLimit: Number.MAX_SAFE_INTEGER, durability: "sync" })
  );
}
