import { Command, MemorySaver, interrupt } from "@langchain/langgraph";
import { add, runManual } from "deepseek-tool-loop";
import { guardMiddleware } from "deepseek-tool-loop/agent";
import {
  createAgent,
  createMiddleware,
  humanInTheLoopMiddleware,
  modelRetryMiddleware,
  summarizationMiddleware,
  toolRetryMiddleware,
} from "langchain";
import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import { calls, play, serve, spyTool, toolOf } from "../helpers.js";

const thread = { configurable: { thread_id: "1" } };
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
  let release;
  const gate = new Promise((resolve) => (release = resolve));
  const tools = [
    toolOf("waits", () => gate, { readOnly: true }),
    toolOf("opens", (_args, { context, toolCallId }) => (release(context.user), toolCallId), { readOnly: true }),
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
])("listed %s toolRetryMiddleware, a tool that throws is tried again", async (_, listOf) => {
  let tries = 0;
  const flaky = toolOf("flaky", () => (++tries < 3 ? Promise.reject(new Error("busy")) : "ok"));
  const { send } = await agentFor(
    [calls(["flaky"]), "done"],
    [flaky],
    listOf(toolRetryMiddleware({ initialDelayMs: 0 })),
  );
  expect(resultsOf(await send())).toEqual(["ok"]);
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
