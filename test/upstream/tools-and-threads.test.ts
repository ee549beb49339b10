// Each test fails on the day that LangChain or LangGraph changes a private part that we rely on.
import { DynamicStructuredTool, tool } from "@langchain/core/tools";
import { Command, GraphInterrupt, MemorySaver, MessagesAnnotation, StateGraph, interrupt } from "@langchain/langgraph";
import { PostgresSaver } from "@langchain/langgraph-checkpoint-postgres";
import { checkpointerOf, dropResumeIf, survivePoolErrors, withoutCheckpointer } from "../../src/upstream.js";
import { callTool, isMadeByTool, isPause } from "../../src/upstream.js";

const fields = { name: "probe", description: "", schema: { type: "object" } };
const toolCall = { type: "tool_call", id: "a", name: "probe", args: {} };
const call = (probe, signal = new AbortController().signal) =>
  callTool(probe, {}, { toolCall, signal }, (returned) => returned);
const graphOf = (node, checkpointer) =>
  new StateGraph(MessagesAnnotation).addNode("only", node).addEdge("__start__", "only").compile({ checkpointer });
const thread = { configurable: { thread_id: "1" } };

test("_call gives a tool's value as it was returned", async () => {
  expect(await call(tool(() => 1n, fields))).toBe(1n);
  expect(await call(tool(() => 1n, { name: "probe" }))).toBe(1n);
});

test("the source of func tells a tool that tool() made", () => {
  const built = new DynamicStructuredTool({ ...fields, func: async () => "" });
  expect([tool(() => "", fields), tool(() => "", { name: "probe" }), built].map(isMadeByTool)).toEqual([
    true,
    true,
    false,
  ]);
});

test("the function under tool() hears an abort, and its end is still seen", async () => {
  const controller = new AbortController();
  const probe = tool(
    (_args, { signal }) =>
      new Promise((resolve) => signal.addEventListener("abort", () => setTimeout(resolve, 5, "late"))),
    fields,
  );
  const running = call(probe, controller.signal);
  controller.abort();
  expect(await running).toBe("late");
});

test("is_bubble_up and lc_error_code mark a pause, with a checkpointer and without", async () => {
  const unstored = await graphOf(() => interrupt("?"))
    .invoke({ messages: [] })
    .catch((error) => error);
  expect([new GraphInterrupt(), unstored, new Error()].map(isPause)).toEqual([true, true, false]);
});

test("__pregel_checkpointer is a node's checkpointer, and a graph inside gets none once it is unset", async () => {
  const [checkpointer, seen] = [new MemorySaver(), []];
  const inner = graphOf((_state, config) => void seen.push(checkpointerOf(config)));
  const node = (state, config) => (seen.push(checkpointerOf(config)), inner.invoke(state, withoutCheckpointer(config)));
  await graphOf(node, checkpointer).invoke({ messages: [] }, thread);
  expect(seen).toEqual([checkpointer, undefined]);
});

test("__pregel_scratchpad holds a resume, which can be dropped before interrupt() takes it", async () => {
  const graph = graphOf(
    (_state, config) => (dropResumeIf(config, (resume) => resume === "stale"), { messages: [interrupt("?")] }),
    new MemorySaver(),
  );
  await graph.invoke({ messages: [] }, thread);
  expect(await graph.invoke(new Command({ resume: "stale" }), thread)).toHaveBeenInterrupted("?");
  expect((await graph.invoke(new Command({ resume: "fresh" }), thread)).messages[0].text).toBe("fresh");
});

test("pool is where PostgresSaver's connections report their errors", async () => {
  const saver = PostgresSaver.fromConnString("postgresql://127.0.0.1/never-opened");
  survivePoolErrors(saver);
  expect(saver.pool.emit("error", new Error("dropped"))).toBe(true);
  await saver.end();
});
