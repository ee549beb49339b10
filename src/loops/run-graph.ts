import { GraphInterrupt } from "@langchain/langgraph";
import { latestRound, withCallsClosed } from "../messages/history.js";
import { type State, stateShape, withDistinctIds } from "../threads/state.js";
import { decideNext } from "./decide-next.js";
import { withGraphRun } from "./graph-steps.js";
import { buildGraph } from "./graph.js";
import { defineLoop } from "./with-run.js";

const compile = () => buildGraph(stateShape()).compile({ checkpointer: false });
let graph: ReturnType<typeof compile> | undefined;

/** One run of the graph, with the options and the result of `runManual`. It stores nothing, so it cannot pause. */
export const runGraph = defineLoop("runGraph", async (run, messages) => {
  let latest: State | undefined;
  const onState = (state: State) => (latest = state);
  const graphRun = { ...run, thread: {}, onState, ownConfig: run.config };
  // maxRounds bounds the run.
  const settings = withGraphRun(
    { ...run.config, signal: undefined, recursionLimit: Number.MAX_SAFE_INTEGER },
    graphRun,
  );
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
