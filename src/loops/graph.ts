import { Command, END, START, StateGraph } from "@langchain/langgraph";
import { ToolNode } from "@langchain/langgraph/prebuilt";
import { askForVerdicts, awaitsVerdict } from "../threads/approval.js";
import type { State, StateShape } from "../threads/state.js";
import { storableState } from "../threads/storable.js";
import { askModel } from "./ask-model.js";
import { decideNext } from "./decide-next.js";
import { type GraphRun, beginRound, bindRun, runBatches } from "./graph-steps.js";

/**
 * The plain graph with guards. It calls the same steps as the manual loop, and its edges take the
 * place of the `for`. `runGraph` and `createGraph` compile it.
 */
export function buildGraph(shape: StateShape) {
  return new StateGraph(shape)
    .addNode("model", bindRun(callModel))
    .addNode("approve", bindRun(askForVerdicts))
    .addNode("tools", bindRun(runTools))
    .addNode("finish", bindRun(finish), { ends: ["model", END] })
    .addEdge(START, "model")
    .addConditionalEdges("model", bindRun(afterModel), ["approve", "tools", "finish", END])
    .addEdge("approve", "tools")
    .addConditionalEdges("tools", bindRun(afterTools), ["approve", "tools", "model", "finish"]);
}

function callModel(run: GraphRun, state: State) {
  // This closes any calls that a new question left open. Then it appends the reply, and adds 1 to `rounds`.
  return beginRound(run, state, (history) => askModel(run, history));
}

async function afterModel(run: GraphRun, state: State) {
  if (run.failure) return "finish";
  // Once `rounds` is past maxRounds, a reply that asks for tools gets "stop" and not "tools".
  const next = await decideNext(run, state.messages, state.rounds);
  if (next.type === "tools") return awaitsVerdict(run, state) ? "approve" : "tools";
  // A plain answer is in the state already. Any other ending has work left.
  return next.type === "stop" || run.output ? "finish" : END;
}

/** ToolNode runs at once all that it is given, so it gets one batch at a time. */
function runTools(run: GraphRun, state: State) {
  return runBatches(run, state, (tools, input) =>
    new ToolNode(tools, { handleToolErrors: false }).invoke(input, run.config),
  );
}

async function afterTools(run: GraphRun, state: State) {
  const next = await decideNext(run, state.messages, state.rounds);
  if (next.type === "tools") return awaitsVerdict(run, state) ? "approve" : "tools";
  return next.type === "model" ? "model" : "finish";
}

/** An edge can neither write nor throw safely, so this node asks again and acts. The results before it are stored by then. */
async function finish(run: GraphRun, state: State) {
  if (run.failure) throw run.failure;
  const next = await decideNext(run, state.messages, state.rounds);
  if (next.type === "answer") return run.output ? { output: storableState(next.output) } : {};
  if (next.type === "stop") throw next.error; // maxRounds, stopWhen or the signal
  // The model's text was not the `output` that was asked for.
  return new Command({ goto: "model", update: { messages: next.type === "model" ? next.feedback : [] } });
}
