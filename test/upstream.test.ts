// Each test fails on the day that LangChain or LangGraph changes a private part that we rely on.
import { AIMessageChunk, coerceMessageLikeToMessage } from "@langchain/core/messages";
import { tool } from "@langchain/core/tools";
import { Command, MemorySaver, MessagesAnnotation, StateGraph, interrupt } from "@langchain/langgraph";
import { PostgresSaver } from "@langchain/langgraph-checkpoint-postgres";
import * as upstream from "../src/upstream.js";

const fields = { name: "probe", description: "", schema: { type: "object" } };
const graphOf = (node, checkpointer) =>
  new StateGraph(MessagesAnnotation).addNode("only", node).addEdge("__start__", "only").compile({ checkpointer });
const thread = { configurable: { thread_id: "1" } };

test("lc_kwargs holds the fields that a message's class does not know, and the id that is saved", () => {
  const message = coerceMessageLikeToMessage({ role: "assistant", content: "", reasoning_content: "Hm." });
  const chunk = new AIMessageChunk("Hi");
  upstream.setMessageId(chunk, "a");
  expect([upstream.constructorFields(message).reasoning_content, chunk.toJSON().kwargs.id]).toEqual(["Hm.", "a"]);
});

test("_call gives a tool's value as it was returned", async () => {
  expect(
    await upstream.callFunction(
      tool(() => 1n, fields),
      {},
      undefined,
      {},
    ),
  ).toBe(1n);
});

test("the function under tool() hears an abort, and what it then returns is not lost", async () => {
  const controller = new AbortController();
  const probe = tool(
    (_args, { signal }) =>
      new Promise((resolve) => signal.addEventListener("abort", () => setTimeout(resolve, 5, "late"))),
    fields,
  );
  const hiding = upstream.hideAbortFromWrapper({ signal: controller.signal });
  const running = upstream.callFunction(probe, {}, undefined, hiding.config);
  controller.abort();
  expect([await running, hiding.isHidden]).toEqual(["late", true]);
});

test("__pregel_checkpointer is a node's checkpointer, and a graph inside gets none once it is unset", async () => {
  const [checkpointer, seen] = [new MemorySaver(), []];
  const inner = graphOf((_state, config) => void seen.push(upstream.checkpointerOf(config)));
  const node = (state, config) => (
    seen.push(upstream.checkpointerOf(config)),
    inner.invoke(state, upstream.withCheckpointer(config, undefined))
  );
  await graphOf(node, checkpointer).invoke({ messages: [] }, thread);
  expect(seen).toEqual([checkpointer, undefined]);
});

test("__pregel_scratchpad holds a resume and counts pauses, and __pregel_resume_map holds a resume by id", async () => {
  const seen = [];
  const graph = graphOf((_state, config) => {
    const scratchpad = upstream.scratchpadOf(config);
    const given = scratchpad.nullResume ?? Object.values(upstream.resumeMapOf(config) ?? {})[0];
    interrupt("?");
    seen.push([given, scratchpad.interruptCounter, scratchpad.subgraphCounter, scratchpad.callCounter]);
  }, new MemorySaver());
  for (const resumeOf of [() => "bare", (id) => ({ [id]: "by id" })]) {
    const [{ id }] = (await graph.invoke({ messages: [] }, thread)).__interrupt__;
    await graph.invoke(new Command({ resume: resumeOf(id) }), thread);
  }
  expect(seen).toEqual([
    ["bare", 0, 0, 0],
    ["by id", 0, 0, 0],
  ]);
});

test.each(["__pregel_checkpointer", "__pregel_scratchpad"])("a node without %s is an error", async (name) => {
  let seen;
  await graphOf((_state, config) => void (seen = config)).invoke({ messages: [] });
  upstream.requireNodeParts(seen);
  const { [name]: _renamed, ...configurable } = seen.configurable;
  expect(() => upstream.requireNodeParts({ configurable })).toThrow(name);
});

test("invoke, stream and streamEvents all go through _streamIterator", async () => {
  const graph = graphOf(() => ({}));
  graph._streamIterator = () => ({
    next: () => Promise.reject(new Error("seen")),
    [Symbol.asyncIterator]() {
      return this;
    },
  });
  await expect(graph.invoke({ messages: [] })).rejects.toThrow("seen");
  await expect(graph.stream({ messages: [] })).rejects.toThrow("seen");
  await expect(graph.streamEvents({ messages: [] }, { version: "v2" }).next()).rejects.toThrow("seen");
});

test("pool is where PostgresSaver's connections report their errors", async () => {
  const saver = PostgresSaver.fromConnString("postgresql://127.0.0.1/never-opened");
  upstream.survivePoolErrors(saver);
  expect(saver.pool.emit("error", new Error("dropped"))).toBe(true);
  await saver.end();
});
