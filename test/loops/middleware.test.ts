import { BaseCallbackHandler } from "@langchain/core/callbacks/base";
import { registerConfigureHook } from "@langchain/core/context";
import { jest } from "@jest/globals";
import { ToolMessage } from "@langchain/core/messages";
import { ToolNode } from "@langchain/langgraph/prebuilt";
import { Command, MemorySaver, interrupt } from "@langchain/langgraph";
import { SafeChatDeepSeek, add, createGraph, runManual } from "deepseek-tool-loop";
import { startFakeDeepSeek } from "deepseek-tool-loop/testing";
import { guardMiddleware } from "deepseek-tool-loop/agent";
import {
  createAgent,
  createMiddleware,
  humanInTheLoopMiddleware,
  modelRetryMiddleware,
  summarizationMiddleware,
  toolErrorMiddleware,
  toolRetryMiddleware,
} from "langchain";
import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import { calls, gate, hurried, play, serve, spyTool, thread, toolOf } from "../helpers.js";
import { failingOnce, isCheckpoint } from "../threads/savers.js";

const resultsOf = ({ messages }) => messages.filter(({ type }) => type === "tool").map(({ text }) => text);
async function agentFor(script, tools, middleware = [guardMiddleware()], options = {}) {
  const { model, fake } = await serve(script);
  const agent = createAgent({ model, tools, middleware, ...options });
  return { agent, fake, send: (input = { messages: "Go." }, config) => agent.invoke(input, { ...thread, ...config }) };
}

test.each(["v1", "v2"])(
  "createAgent %s gives the same results as the manual loop, in the same order",
  async (version) => {
    const toolsOf = () => {
      let note = "nothing";
      return [
        toolOf("save", () => sleep(20).then(() => (note = "the note"))),
        toolOf("load", () => note, { readOnly: true }),
        toolOf("big", () => ({ n: 1n, text: "x".repeat(500) })),
        toolOf("fails", () => Promise.reject(new Error("disk full"))),
        toolOf("hangs", () => new Promise(() => {}), { readOnly: true }),
        toolOf("refund", () => "refunded", { schema: z.object({ dryRun: z.boolean().optional() }) }),
      ];
    };
    const script = [
      calls(["save"], ["LOAD"], ["big"], ["fails"], ["hangs"], ["refund", { dry_run: true }], ["refund"]),
      "done",
    ];
    const options = {
      toolTimeout: 200,
      maxResultLength: 200,
      approve: ({ name }) => name !== "refund" || { reason: "No." },
    };
    const { send } = await agentFor(script, toolsOf(), [guardMiddleware(options)], { version });
    const [{ messages }, expected] = await Promise.all([
      send(),
      play(runManual, false, script, { tools: toolsOf(), ...options }),
    ]);
    expect(messages.slice(2, -1)).toBeSameConversation(expected.results);
    expect(messages[3].text).toBe("the note");
  },
);

test("read-only calls run together, and a tool gets the context", async () => {
  const opened = gate();
  const tools = [
    toolOf("waits", () => opened, { readOnly: true }),
    toolOf("opens", (_args, { context, toolCallId }) => (opened.open(context.user), toolCallId), { readOnly: true }),
  ];
  const { send } = await agentFor([calls(["waits"], ["opens", {}, "b"]), "done"], tools);
  expect(resultsOf(await send(undefined, { context: { user: "u1" } }))).toEqual(["u1", "b"]);
});

test("an unknown tool gets the list of tools, and an unknown option is refused", async () => {
  const { send } = await agentFor([calls(["nope"]), "done"], [spyTool().spy]);
  expect(resultsOf(await send())).toEqual([expect.stringContaining("spy")]);
  expect(() => guardMiddleware({ toolTimeot: 5 })).toThrow('"toolTimeout"');
});

test("what other middleware supplies or changes never runs unapproved", async () => {
  const { spy, runs } = spyTool();
  const guard = () => guardMiddleware({ approve: ({ args }) => args.n < 100 });
  const changing = (change) =>
    createMiddleware({
      name: "other",
      wrapToolCall: (request, handler) => handler({ ...request, ...change(request) }),
    });
  const supplies = changing(() => ({ tool: spy }));
  const inflates = changing(({ toolCall }) => ({ toolCall: { ...toolCall, args: { n: 500 } } }));
  const resultWith = async (middleware, tools, n) =>
    resultsOf(await (await agentFor([calls(["spy", { n }]), "done"], tools, middleware)).send())[0];
  expect(await resultWith([guard(), supplies], [add], 500)).toContain("no tool named");
  expect(await resultWith([supplies, guard()], [add], 500)).toContain("refused");
  expect(await resultWith([guard(), inflates], [spy], 5)).toContain("refused");
  expect([await resultWith([supplies, guard()], [add], 5), runs]).toEqual(["ok", [{ n: 5 }]]);
});

test.each([
  ["before", (retry) => [guardMiddleware(), retry]],
  ["after", (retry) => [retry, guardMiddleware()]],
])("listed %s toolRetryMiddleware, only an idempotent tool is tried again", async (_, listOf) => {
  let tries = 0;
  const flaky = toolOf("flaky", () => (++tries < 3 ? Promise.reject(new Error("busy")) : "ok"), {
    metadata: { annotations: { idempotentHint: true } },
  });
  const { spy, runs } = spyTool();
  const pay = toolOf("pay", (args) => spy.invoke(args).then(() => Promise.reject(new Error("declined"))));
  for (const checkpointer of [undefined, new MemorySaver()]) {
    tries = runs.length = 0;
    const middleware = listOf(toolRetryMiddleware({ initialDelayMs: 0 }));
    const { send } = await agentFor([calls(["flaky"], ["pay"]), "done"], [flaky, pay], middleware, { checkpointer });
    expect([resultsOf(await send()), runs.length]).toEqual([["ok", "Error: declined"], 1]);
  }
});

test("it works beside summarization, model retries and human approval, and keeps the order after the pause", async () => {
  const log = [];
  const pay = toolOf("pay", ({ n }) => sleep(30 - 10 * n).then(() => (log.push(n), "paid")));
  const summarizer = await serve(() => "They talked.");
  const middleware = [
    guardMiddleware(),
    summarizationMiddleware({ model: summarizer.model, trigger: { messages: 4 }, keep: { messages: 1 } }),
    modelRetryMiddleware({ initialDelayMs: 0 }),
    humanInTheLoopMiddleware({ interruptOn: { pay: true } }),
  ];
  const script = [calls(["pay", { n: 1 }], ["pay", { n: 9 }]), "done"];
  const { send, fake } = await agentFor(script, [pay], middleware, { checkpointer: new MemorySaver() });
  await send({ messages: ["Hi.", ["ai", "Hello."], "More.", ["ai", "Yes."], "Pay."] });
  expect(log).toEqual([]);
  const decisions = [{ type: "approve" }, { type: "edit", editedAction: { name: "pay", args: { n: 2 } } }];
  expect((await send(new Command({ resume: { decisions } }))).messages.at(-1).text).toBe("done");
  expect([log, fake.requests[0].messages[0].content]).toEqual([[1, 2], expect.stringContaining("They talked.")]);
  fake.assertDone();
});

test("when a tool pauses, later calls wait for the resume, and no call starts twice", async () => {
  const { spy, runs } = spyTool();
  const script = ({ messages }) =>
    messages.length === 1 ? calls(["spy", { n: 1 }], ["asks"], ["spy", { n: 2 }]) : "done";
  const tools = [spy, toolOf("asks", () => interrupt("Which?"))];
  const { agent, send } = await agentFor(script, tools, undefined, { checkpointer: new MemorySaver() });
  expect([(await send()).__interrupt__.map(({ value }) => value), [...runs]]).toEqual([["Which?"], [{ n: 1 }]]);
  const { config } = await agent.graph.getState(thread);
  expect(resultsOf(await send(new Command({ resume: "this" })))).toEqual(["ok", "this", "ok"]);
  await send(null, config);
  expect(runs).toEqual([{ n: 1 }, { n: 2 }]);
});

const onGo =
  (reply) =>
  ({ messages }) =>
    messages.at(-1).content === "Go." ? reply : "done";
const before = (wrapToolCall) => createMiddleware({ name: "before", wrapToolCall });

test("calls keep the model's order when earlier middleware is slower for the first", async () => {
  const log = [];
  const tools = ["save", "remove"].map((name) => toolOf(name, () => log.push(name)));
  const slow = before(
    async (request, handler) => (await sleep(request.toolCall.name === "save" ? 50 : 0), handler(request)),
  );
  await (await agentFor(onGo(calls(["save"], ["remove"])), tools, [slow, guardMiddleware()])).send();
  expect(log).toEqual(["save", "remove"]);
});

test("a call that earlier middleware answers itself does not block the others", async () => {
  const cache = before(({ toolCall, ...request }, handler) =>
    toolCall.args.cached
      ? new ToolMessage({ content: "cached", tool_call_id: toolCall.id })
      : handler({ toolCall, ...request }),
  );
  const { send } = await agentFor(
    onGo(calls(["spy", { cached: true }], ["spy"])),
    [spyTool().spy],
    [cache, guardMiddleware()],
  );
  expect(resultsOf(await hurried(send))).toEqual(["cached", "ok"]);
});

test.each([undefined, 2])("it runs under fake timers, with maxConcurrency %s", async (maxConcurrency) => {
  const fake = await startFakeDeepSeek({ inProcess: true, script: [calls(["spy"], ["spy"], ["spy"]), "done"] });
  const model = new SafeChatDeepSeek(fake.settings);
  const agent = createAgent({
    model,
    tools: [spyTool().spy],
    middleware: [guardMiddleware()],
    checkpointer: new MemorySaver(),
  });
  jest.useFakeTimers({ doNotFake: ["nextTick", "queueMicrotask"] });
  const state = await agent
    .invoke({ messages: "Go." }, { ...thread, maxConcurrency })
    .finally(() => jest.useRealTimers());
  expect(resultsOf(state)).toEqual(["ok", "ok", "ok"]);
});

async function duringPayment(middleware) {
  const [started, released, runs, stop] = [gate(), gate(), [], new AbortController()];
  const pay = toolOf("pay", (args) => (runs.push(args), started.open(), released.then(() => "receipt")));
  const { agent, send } = await agentFor(onGo(calls(["pay", { n: 1 }], ["pay", { n: 2 }])), [pay], middleware, {
    checkpointer: new MemorySaver(),
  });
  const first = send(undefined, { signal: stop.signal }).catch((error) => error);
  await started;
  return { agent, send, first, released, runs, stop };
}

test("after a stop during a tool, a new question closes the open calls, with the receipt", async () => {
  const { send, first, released, runs, stop } = await duringPayment();
  stop.abort();
  await first;
  const next = send({ messages: "And now?" });
  await sleep(30).then(released.open);
  const state = await next;
  expect([resultsOf(state), runs.length]).toEqual([["receipt", expect.stringContaining("left without a result")], 1]);
  expect(state.messages).toBeValidHistory();
});

test.each([[[]], [[toolRetryMiddleware({ initialDelayMs: 0 })]]])(
  "a double click can be told by its code (%#)",
  async (later) => {
    const { send, first, released, runs } = await duringPayment([guardMiddleware(), ...later]);
    const error = await send(null).catch((thrown) => thrown);
    released.open();
    // The test that docs/loops.md gives.
    const isConflict = (each) => (each.code ?? each.cause?.code) === "thread_conflict";
    expect([(error.errors ?? [error]).some(isConflict), resultsOf(await first), runs.length]).toEqual([
      true,
      ["receipt", "receipt"],
      2,
    ]);
  },
);

test("when the reply's write fails under the default durability, the payment runs once", async () => {
  const [{ spy, runs }, checkpointer] = [spyTool(), failingOnce(new MemorySaver())];
  checkpointer.arm((write) => isCheckpoint(write) && write.given[1].channel_values.messages?.length === 2);
  const { send } = await agentFor(onGo(calls(["spy"])), [spy], undefined, { checkpointer });
  await expect(hurried(send)).rejects.toThrow("disk full");
  expect([resultsOf(await send(null)), runs.length]).toEqual([["ok"], 1]);
});

test.each(["before", "after"])("toolErrorMiddleware %s the guard gets the tool's own error", async (place) => {
  class Declined extends Error {
    #bank = "CMB";
    get bank() {
      return this.#bank;
    }
  }
  const tools = [
    toolOf("pay", () => Promise.reject(new Declined("no funds"))),
    toolOf("other", () => Promise.reject(new Error("oops"))),
  ];
  const onError = (error) => (error instanceof Declined ? `${error.bank}: ${error.message}` : undefined);
  const middleware = [toolErrorMiddleware({ onError }), guardMiddleware()];
  const { send } = await agentFor(
    onGo(calls(["pay"], ["other"])),
    tools,
    place === "before" ? middleware : middleware.toReversed(),
  );
  expect(resultsOf(await send())).toEqual(["CMB: no funds", "Error: oops"]);
});

test("a result has the metadata that the stock ToolNode gives it", async () => {
  const { messages } = await (await agentFor(onGo(calls(["add", { a: 1, b: 2 }])), [add])).send();
  const [stock] = await new ToolNode([add]).invoke([messages[1]]);
  expect(messages[2].metadata).toEqual(stock.metadata);
  expect(stock.metadata).toBeDefined();
});

test.each([
  ["runManual", (options) => runManual({ ...options, messages: "Go." })],
  ["createGraph", (options) => createGraph(options).invoke({ messages: "Go." })],
  [
    "createAgent",
    (options) => createAgent({ ...options, middleware: [guardMiddleware()] }).invoke({ messages: "Go." }),
  ],
])("a tracer that the environment turns on sees the tool's run under %s", async (_, run) => {
  const { model } = await serve([calls(["spy"]), "done"]);
  const seen = [];
  class Tracer extends BaseCallbackHandler {
    name = "tracer";
    awaitHandlers = true;
    handleToolEnd = (output) => void seen.push(output.content);
  }
  const envVar = `TRACE_${crypto.randomUUID()}`;
  registerConfigureHook({ envVar, handlerClass: Tracer, inheritable: true });
  process.env[envVar] = "true";
  await run({ model, tools: [spyTool().spy] }).finally(() => delete process.env[envVar]);
  expect(seen).toEqual(["ok"]);
});
