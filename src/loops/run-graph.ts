import { GraphInterrupt } from "@langchain/langgraph";
import { latestRound } from "../messages/history.js";
import type { Fields } from "../support/json.js";
import { LoopState, type State, withCallsClosed, withDistinctIds } from "../threads/state.js";
import { decideNext } from "./decide-next.js";
import type { GraphRun } from "./graph-steps.js";
import { buildGraph } from "./graph.js";
import type { RunConfig, RunOptions, RunResult } from "./options.js";
import { withRun } from "./with-run.js";

// One graph serves every run, which comes to it in the config.
const RUN = Symbol("run");
const compile = () =>
  buildGraph(LoopState, (config) => {
    const run = (config.configurable as { [RUN]: GraphRun })[RUN];
    // The signal goes to the model and the tools, not to LangGraph, which would drop finished results.
    return { ...run, config: { ...config, signal: run.config.signal } };
  }).compile({ checkpointer: false });
let graph: ReturnType<typeof compile> | undefined;

/** One run of the graph, with the options and the result of `runManual`. It stores nothing, so it cannot pause. */
export function runGraph<Output = undefined, Context = Fields>(
  options: RunOptions<Output, Context>,
  config?: RunConfig<Context>,
): Promise<RunResult<Output>> {
  return withRun("runGraph", options, config, async (run, messages) => {
    let latest: State | undefined;
    const onState = (state: State) => (latest = state);
    const configurable = { ...run.config.configurable, [RUN]: { ...run, onState } };
    // maxRounds bounds the run.
    const settings = { ...run.config, configurable, signal: undefined, recursionLimit: Number.MAX_SAFE_INTEGER };
    try {
      await (graph ??= compile()).invoke({ messages: withDistinctIds(messages) }, settings);
    } finally {
      const reached =
        latest && (latestRound(latest.messages).open.length > 0 ? latest.messages : withCallsClosed(latest.messages));
      if (reached) Object.assign(messages, { length: 0 }, reached);
    }
    const next = await decideNext(run, latest!.messages, latest!.rounds);
    if (next.type === "answer") return next;
    throw new GraphInterrupt();
  });
}
