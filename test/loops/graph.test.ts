import { jest } from "@jest/globals";
import { ToolMessage } from "@langchain/core/messages";
import { Command, MemorySaver, MessagesAnnotation, NodeInterrupt, StateGraph, interrupt } from "@langchain/langgraph";
import { ToolNode } from "@langchain/langgraph/prebuilt";
import { add, createGraph, runGraph, runManual } from "deepseek-tool-loop";
import { setTimeout as sleep } from "node:timers/promises";
import { asks, result, user } from "../histories.js";
import { calls, collect, play, resume, serve, spyTool, thread, toolOf } from "../helpers.js";

async function paused(checkpointer = new MemorySaver()) {
  const { spy, runs } = spyTool();
  const { model, fake } = await serve([
    calls(["add", { a: 1, b: 2 }], ["spy", { n: 1 }, "one"], ["spy", { n: 2 }, "two"]),
    "done",
  ]);
  const graph = createGraph({ model, tools: [add, spy], approve: "interrupt", checkpointer });
  return { graph, fake, runs, state: await graph.invoke({ messages: ["Go."] }, thread) };
}

test("the stock ToolNode runs each batch", async () => {
  const invoke = jest.spyOn(ToolNode.prototype, "invoke");
  const { graph } = await paused();
  await graph.invoke(resume(["one", "two"]), thread);
  expect(invoke).toHaveBeenCalledTimes(3);
  invoke.mockRestore();
});

test.each([
  [
    ["one", "two"],
    [{ n: 1 }, { n: 2 }],
  ],
  [{ approve: ["one"], refuse: ["two"] }, [{ n: 1 }]],
  [false, []],
  [["two"], [{ n: 2 }]],
  [[], []],
])("approval pauses before any call runs, and resumes with %j", async (verdict, expected) => {
  const { graph, state, runs } = await paused();
  expect(state.messages).toHaveLength(2);
  expect(state.__interrupt__[0].value.calls.map(({ id }) => id)).toEqual(["one", "two"]);
  const { messages } = await graph.invoke(resume(verdict), thread);
  expect([runs, messages.length, messages.at(-1).content]).toEqual([expected, 6, "done"]);
});

test("a verdict of the wrong form approves nothing, and can be given again", async () => {
  const { graph, runs } = await paused();
  await expect(graph.invoke(resume("no"), thread)).rejects.toThrow(/invalid/i);
  await graph.invoke(resume(["one"]), thread);
  expect(runs).toEqual([{ n: 1 }]);
});

test("a new question during a pause closes the open calls", async () => {
  const { graph, fake, runs } = await paused();
  const { messages } = await graph.invoke({ messages: ["Never mind."] }, thread);
  expect(messages.map(({ type }) => type)).toEqual(["human", "ai", "tool", "tool", "tool", "human", "ai"]);
  expect(runs).toEqual([]);
  fake.assertDone();
});

test("interrupt() in a tool pauses it, and its finished sibling does not run again", async () => {
  const { spy, runs } = spyTool();
  const { model } = await serve([calls(["spy"], ["asks"]), "done"]);
  const graph = createGraph({
    model,
    tools: [spy, toolOf("asks", () => interrupt("Which?"))],
    checkpointer: new MemorySaver(),
  });
  expect(await graph.invoke({ messages: ["Go."] }, thread)).toHaveBeenInterrupted("Which?");
  const { messages } = await graph.invoke(resume("this"), thread);
  expect([runs.length, messages[3].content]).toEqual([1, "this"]);
});

test("read-only calls that pause each get their own answer, whichever is faster", async () => {
  const delays = [30, 0, 0, 30];
  const asker = toolOf("asks", ({ about }) => sleep(delays.shift() ?? 0).then(() => interrupt(about)), {
    readOnly: true,
  });
  const { model } = await serve([calls(["asks", { about: "A" }], ["asks", { about: "B" }]), "done"]);
  const graph = createGraph({ model, tools: [asker], checkpointer: new MemorySaver() });
  let state = await graph.invoke({ messages: ["Go."] }, thread);
  while (state.__interrupt__) state = await graph.invoke(resume(`for ${state.__interrupt__[0].value}`), thread);
  expect(state.messages.slice(2).map(({ content }) => content)).toEqual(["for A", "for B", "done"]);
});

test("inside a node, the manual loop refuses to pause, since it would start over", async () => {
  const { spy, runs } = spyTool();
  const { model } = await serve(() => calls(["spy"]));
  const inner = () => runManual({ model, tools: [spy], messages: "Go.", approve: interrupt });
  const outer = new StateGraph(MessagesAnnotation).addNode("inner", inner).addEdge("__start__", "inner");
  await expect(
    outer.compile({ checkpointer: new MemorySaver() }).invoke({ messages: [] }, thread),
  ).rejects.toMatchObject({ code: "callback_failed" });
  expect(runs).toEqual([]);
});

test.each([
  ["calls interrupt()", () => interrupt("Sure?")],
  ["throws NodeInterrupt", () => Promise.reject(new NodeInterrupt("Wait."))],
  ["leaves for a parent graph", () => new Command({ graph: Command.PARENT })],
])("runGraph ends as interrupted when a tool %s", async (_, body) => {
  const { error } = await play(runGraph, false, [{ text: "Let me pay.", ...calls(["pay"]) }], {
    tools: [toolOf("pay", body)],
  });
  expect(error.code).toBe("interrupted");
  expect(error.messages).toBeValidHistory();
});

test("an artifact with no JSON form does not cost the thread", async () => {
  const { model } = await serve([calls(["big"]), "done"]);
  const big = toolOf("big", () => ["ok", { n: 1n }], { responseFormat: "content_and_artifact" });
  const graph = createGraph({ model, tools: [big], checkpointer: new MemorySaver() });
  await graph.invoke({ messages: ["Go."] }, thread);
  expect((await graph.getState(thread)).values.messages[2].artifact).toEqual({ n: "1" });
});

test("a history in the API's format reaches the model as it was given", async () => {
  const { model, fake } = await serve(["done"]);
  const reply = { ...asks("a"), content: "" };
  reply.tool_calls[0].function.arguments = '{"a":9007199254740993}';
  await createGraph({ model, tools: [add] }).invoke({ messages: [user(), reply, result("a")] });
  expect(fake.requests[0].messages[1]).toEqual(reply);
});

test("rounds are counted from each new question of a thread", async () => {
  const graph = createGraph({
    model: (await serve()).model,
    tools: [add],
    maxRounds: 1,
    checkpointer: new MemorySaver(),
  });
  await graph.invoke({ messages: ["1+2"] }, thread);
  expect((await graph.invoke({ messages: ["3+4"] }, thread)).messages).toHaveLength(8);
  await expect(graph.invoke({ messages: ["1+2+3"] }, thread)).rejects.toMatchObject({ code: "max_rounds" });
});

test("a tool gets the graph's config and state, and tokens stream in messages mode", async () => {
  const { model } = await serve([calls(["who"]), "Hello there"]);
  const who = toolOf("who", (_args, { configurable, state }) => `${configurable.user}: ${state.messages[0].content}`);
  const stream = createGraph({ model, tools: [who] }).stream(
    { messages: ["Go."] },
    { configurable: { user: "u1" }, streamMode: "messages" },
  );
  expect((await collect(stream)).map(([message]) => message.content).filter(Boolean)).toEqual([
    "u1: Go.",
    "Hell",
    "o th",
    "ere",
  ]);
});

describe("a tool that returns a Command", () => {
  const answering = (_args, { toolCall }) =>
    new Command({ update: { messages: [new ToolMessage({ content: "set", tool_call_id: toolCall.id })] } });

  test.each(["tools", "model"])("cannot bypass approval, the size limit or the round limit: goto %s", async (goto) => {
    const { spy, runs } = spyTool();
    const steer = toolOf("steer", (_args, { toolCall }) => {
      const messages = [new ToolMessage({ content: "x".repeat(999), tool_call_id: toolCall.id }), user("Note.")];
      return new Command({ goto, update: { messages, refused: [] } });
    });
    const options = {
      tools: [steer, spy],
      approve: ({ name }) => name === "steer",
      maxRounds: 2,
      maxResultLength: 100,
    };
    const { error, results, events, fake } = await play(
      runGraph,
      true,
      () => calls(["steer"], ["spy"], ["steer"]),
      options,
    );
    expect([error.code, runs, results[0].content.length, fake.requests.length]).toEqual(["max_rounds", [], 100, 3]);
    expect(events.filter(({ message }) => message?.type === "tool")).toHaveLength(6);
    expect(error.messages).toBeValidHistory();
  });

  test("may add a message, which stands after the results even when the run stops there", async () => {
    const noting = toolOf("note", (_args, { toolCallId }) => {
      const messages = [new ToolMessage({ content: "set", tool_call_id: toolCallId }), user("Note.")];
      return new Command({ update: { messages } });
    });
    const { error } = await play(runGraph, false, [calls(["note"])], { tools: [noting], stopWhen: () => true });
    expect(error.messages.slice(2).map(({ text }) => text)).toEqual(["set", "Note."]);
  });

  test.each([
    ["updates the graph", runGraph, answering, /^set$/],
    ["is not run again when it gives no result", runGraph, () => new Command({ update: {} }), /no ToolMessage/],
    ["is an error result in the manual loop", runManual, answering, /only the graph/],
  ])("%s", async (_, run, body, content) => {
    const { answer, results } = await play(run, false, [calls(["steer"]), "done"], { tools: [toolOf("steer", body)] });
    expect([answer, results.map((result) => result.content)]).toEqual(["done", [expect.stringMatching(content)]]);
  });
});
