import { Command, MessagesAnnotation, StateGraph } from "@langchain/langgraph";
import { createGraph } from "deepseek-tool-loop";
import { loadThread, storedTools } from "./fixtures/pinned-threads.mjs";
import { serve } from "./helpers.js";

const REFUSED = "Error: The call was not run: the user refused it.";
const UNKNOWN = "Error: The call was started before, and is not run again. The outcome is unknown.";
const OPEN = "Error: This call was left without a result. It may or may not have run.";
const resume = (value) => new Command({ resume: value });

/** For each state in which a thread can be left: how it goes on, the calls that then run, and all its results. */
export const STORED = [
  { state: "finished", inputs: [{ messages: "More." }], runs: [], results: ["paid 1", "paid 2"] },
  { state: "approval", inputs: [resume(["b"])], runs: [2], results: [REFUSED, "paid 2"] },
  { state: "in-tool", inputs: [resume("this")], runs: [3], results: ["paid 1", "this", "paid 3"] },
  { state: "in-reads", inputs: [resume("for A"), resume("for B")], runs: [], results: ["for A", "for B"] },
  { state: "between-calls", inputs: [null], runs: [2, 4], results: ["paid 1", "paid 2", REFUSED, "paid 4"] },
  { state: "subgraph", inputs: [resume(["a", "b"])], runs: [1, 2], results: ["paid 1", "paid 2"] },
  { state: "in-call", inputs: [null], runs: [2], results: [UNKNOWN, "paid 2"], versions: [2] },
  { state: "approved", inputs: [null], runs: [1, 2], results: ["paid 1", "paid 2"], versions: [2] },
  { state: "result-pending", inputs: [null], runs: [2], results: ["paid 1", "paid 2"], versions: [2] },
  { state: "result-lost", inputs: [null], runs: [2], results: [UNKNOWN, "paid 2"], versions: [2] },
  { state: "max-rounds", inputs: [{ messages: "More." }], runs: [], results: [OPEN, OPEN], versions: [2] },
  { state: "long", inputs: [], runs: [], results: ["paid 1", "paid 2"], versions: [2] },
].flatMap(({ versions = [1, 2], ...each }) =>
  versions.map((version) => ({ ...each, file: `checkpoint-v${version}-${each.state}` })),
);

export const IN_BOTH_MODES = STORED.flatMap((each) => [false, true].map((compact) => ({ ...each, compact })));

const asSubgraph = (graph, checkpointer) =>
  new StateGraph(MessagesAnnotation).addNode("agent", graph).addEdge("__start__", "agent").compile({ checkpointer });

export async function expectToResume({ file, state, inputs, runs, results, compact }, checkpointer, threadId = "1") {
  await loadThread(file, checkpointer, threadId);
  const ran = [];
  const { model, fake } = await serve(() => "done");
  const options = { model, tools: storedTools(ran), approve: "interrupt", compact };
  const graph =
    state === "subgraph" ? asSubgraph(createGraph(options), checkpointer) : createGraph({ ...options, checkpointer });
  const thread = { configurable: { thread_id: threadId } };
  for (const input of [...inputs, { messages: "And now?" }]) await graph.invoke(input, thread);

  const { messages } = (await graph.getState(thread)).values;
  expect(messages.filter(({ type }) => type === "tool").map(({ text }) => text)).toEqual(results);
  expect([ran, messages[0].text, messages.at(-1).text]).toEqual([runs, "Go.", "done"]);
  expect(fake.requests[0].messages[1].reasoning_content).toBe("Stored reasoning.");
  fake.assertDone();
}
