import { Command, END, START, StateGraph } from "@langchain/langgraph";
import { ToolNode } from "@langchain/langgraph/prebuilt";
import { askForVerdicts, awaitsVerdict } from "../threads/approval.js";
import { type State, type StateShape, beginRound, withCallsClosed } from "../threads/state.js";
import { storableState } from "../threads/storable.js";
import { askModel } from "./ask-model.js";
import { decideNext } from "./decide-next.js";
import { type GraphRun, type RunOf, bindRun, nextBatch } from "./graph-steps.js";

/**
 * The plain graph with guards. It calls the same steps as the manual loop, and its edges take the
 * place of the `for`. `runGraph` and `createGraph` compile it.
 */
export function buildGraph(shape: StateShape, runOf: RunOf) {
  const bind = bindRun(runOf); // gives each function below the run that it works for
  return new StateGraph(shape)
    .addNode("model", bind(callModel))
    .addNode("approve", bind(askForVerdicts))
    .addNode("tools", bind(runTools))
    .addNode("finish", bind(finish), { ends: ["model", END] })
    .addEdge(START, "model")
    .addConditionalEdges("model", bind(afterModel), ["approve", "tools", "finish", END])
    .addEdge("approve", "tools")
    .addConditionalEdges("tools", bind(afterTools), ["approve", "tools", "model", "finish"]);
}

async function callModel(run: GraphRun, state: State) {
  const history = withCallsClosed(state.messages); // a new question can leave calls of the last reply open
  const reply = await askModel(run, history);
  return beginRound(run, state, history, reply); // appends the reply, and adds 1 to `rounds`
}

async function afterModel(run: GraphRun, state: State) {
  // Once `rounds` is past maxRounds, a reply that asks for tools gets "stop" and not "tools".
  const next = await decideNext(run, state.messages, state.rounds);
  if (next.type === "tools") return awaitsVerdict(run, state) ? "approve" : "tools";
  // A plain answer is in the state already. Any other ending has work left.
  return next.type === "stop" || run.output ? "finish" : END;
}

/** ToolNode runs at once all that it is given, so it gets one batch. A step is stored before the next begins. */
async function runTools(run: GraphRun, state: State) {
  const { tools, input } = await nextBatch(run, state);
  return new ToolNode(tools, { handleToolErrors: false }).invoke(input, run.config);
}

async function afterTools(run: GraphRun, state: State) {
  const next = await decideNext(run, state.messages, state.rounds);
  if (next.type === "tools") return awaitsVerdict(run, state) ? "approve" : "tools";
  return next.type === "model" ? "model" : "finish";
}

/** An edge can neither write nor throw safely, so this node asks again and acts. The results before it are stored by then. */
async function finish(run: GraphRun, state: State) {
  const next = await decideNext(run, state.messages, state.rounds);
  if (next.type === "answer") return run.output ? { output: storableState(next.output) } : {};
  if (next.type === "stop") throw next.error; // maxRounds, stopWhen or the signal
  // The model's text was not the `output` that was asked for.
  return new Command({ goto: "model", update: { messages: next.type === "model" ? next.feedback : [] } });
}
