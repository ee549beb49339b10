import { AIMessage, ToolMessage } from "@langchain/core/messages";
import {
  Command,
  MemorySaver,
  MessagesAnnotation,
  ReducedValue,
  StateGraph,
  StateSchema,
  interrupt,
} from "@langchain/langgraph";
import { createGraph } from "deepseek-tool-loop";
import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import { z as z3 } from "zod/v3";
import {
  LOOPS,
  calls,
  codeOf,
  collect,
  gate,
  hurried,
  play,
  resume,
  serve,
  spyTool,
  textsOf,
  thread,
  toolOf,
} from "../helpers.js";
import { connect, failingOnce, isCheckpoint, keepLatest, writesTo } from "./savers.js";

const payOnce = calls(["pay", { n: 5 }, "a"]);
const onGo =
  (reply) =>
  ({ messages }) =>
    messages.at(-1).content === "Go." ? reply : "done";
const approve = "interrupt";
const asSubgraph = (graph, checkpointer) =>
  new StateGraph(MessagesAnnotation).addNode("agent", graph).addEdge("__start__", "agent").compile({ checkpointer });

async function open(script, { nested, ...given } = {}) {
  const { spy: pay, runs } = spyTool("pay");
  const [{ model, fake }, saver] = [await serve(script, { maxRetries: 0 }), new MemorySaver()];
  const checkpointer = given.checkpointer ?? failingOnce(saver);
  const options = { model, tools: [pay], ...given };
  const graph = nested ? asSubgraph(createGraph(options), checkpointer) : createGraph({ ...options, checkpointer });
  const send = (input, config) =>
    graph.invoke(typeof input === "string" ? { messages: input } : input, { ...thread, ...config });
  const stored = async () => (await graph.getState(thread)).values;
  const elsewhere = () => createGraph({ ...options, checkpointer: connect(saver) });
  return { graph, fake, runs, send, stored, saver, checkpointer, elsewhere };
}

function slowTool(result = () => "receipt") {
  const [started, released, runs] = [gate(), gate(), []];
  const pay = toolOf("pay", (args, runtime) => (runs.push(args), started.open(), released.then(() => result(runtime))));
  return { started, released, runs, tools: [pay] };
}

describe("when old checkpoints are deleted", () => {
  test("a thread keeps its whole history, and a pause resumes", async () => {
    const { send, saver, runs } = await open(onGo(payOnce), { approve });
    for (const question of ["One.", "Go."]) await send(question).then(() => keepLatest(saver));
    expect([textsOf(await send(resume(["a"]))), runs]).toEqual([["One.", "done", "Go.", "", "ok", "done"], [{ n: 5 }]]);
  });

  test.each([[0], [3]])("with compact, a missing checkpoint (number %i) is a typed error", async (index) => {
    const { graph, send, saver } = await open(() => "done", { compact: true });
    for (const question of ["One.", "Two."]) await send(question);
    const all = saver.storage["1"][""];
    delete all[Object.keys(all).toSorted()[index]];
    const endings = [
      codeOf(graph.getState(thread)),
      await codeOf(send("Three.")),
      codeOf(collect(graph.getStateHistory(thread))),
    ];
    expect(await Promise.all(endings)).toEqual(Array(3).fill("missing_checkpoint"));
  });

  test.each([
    ["at once", () => {}],
    ["after an updateState", ({ graph }) => graph.updateState(thread, {}, "model")],
    [
      "after a resume that failed",
      ({ send, checkpointer }) => (checkpointer.arm(writesTo("messages")), codeOf(send(null))),
    ],
  ])(
    "if the cleanup takes the call log too, a call that may have started does not run again: %s",
    async (_, between) => {
      const { graph, send, saver, checkpointer, runs } = await open(onGo(payOnce));
      checkpointer.arm((write) => runs.length > 0 && writesTo("messages")(write));
      let isDown = true;
      const put = checkpointer.put;
      checkpointer.put = (...given) => (isDown && runs.length > 0 ? Promise.reject(new Error("down")) : put(...given));
      await codeOf(send("Go."));
      isDown = false;
      saver.storage["1"] = { "": saver.storage["1"][""] };
      for (const key of Object.keys(saver.writes)) if (JSON.parse(key)[1]) delete saver.writes[key];
      await between({ graph, send, checkpointer });
      expect([textsOf(await send(null))[2], runs.length]).toEqual([expect.stringContaining("unknown"), 1]);
    },
  );
});

describe("a default of stateSchema", () => {
  const push = (all, more) => (all.push(...more), all);
  const cart = () => z.array(z.string()).default(() => []);
  test.each([
    ["zod 4", z.object({ cart: cart() })],
    ["zod 3", z3.object({ cart: z3.array(z3.string()).default([]) })],
    ["a StateSchema", new StateSchema({ cart: cart() })],
    ["a ReducedValue", new StateSchema({ cart: new ReducedValue(cart(), { reducer: push }) })],
  ])("is not shared between threads: %s", async (_kind, stateSchema) => {
    const tools = [toolOf("pay", (_args, { state }) => state.cart.push("tea"))];
    const { send } = await open(onGo(payOnce), { stateSchema, tools });
    await send("Go.");
    expect((await send("Hi.", { configurable: { thread_id: "2" } })).cart).toEqual([]);
  });

  test("is drawn once for each thread", async () => {
    const { send } = await open(() => "done", { stateSchema: z.object({ key: z.number().default(Math.random) }) });
    const [first, again, other] = [
      await send("1"),
      await send("2"),
      await send("3", { configurable: { thread_id: "2" } }),
    ];
    expect([again.key === first.key, other.key === first.key]).toEqual([true, false]);
  });
});

test("after a crash between a result and its checkpoint, `next` is not empty", async () => {
  const { graph, send, checkpointer, runs } = await open(onGo(payOnce));
  checkpointer.arm((write) => runs.length > 0 && isCheckpoint(write));
  await expect(send("Go.")).rejects.toThrow("disk full");
  expect((await graph.getState(thread)).next).toEqual(["tools"]);
  expect([textsOf(await send(null)).at(-1), runs.length]).toEqual(["done", 1]);
});

test("after max_rounds, the same question ends the same way, and a new one is answered", async () => {
  const { send, runs } = await open(onGo(payOnce), { maxRounds: 0 });
  expect([await codeOf(send("Go.")), await codeOf(send(null)), await codeOf(send("Hi.")), runs]).toEqual([
    "max_rounds",
    "max_rounds",
    "done",
    [],
  ]);
});

describe.each([
  ["a resume", null],
  ["a new question", { messages: "And now?" }],
])("a receipt is in the thread after %s", (_then, input) => {
  test.each(["this process", "another process"])(
    "in %s, when the browser disconnected during the call",
    async (where) => {
      const { started, released, runs, tools } = slowTool();
      const { graph, elsewhere } = await open(onGo(payOnce), { tools });
      const stream = await graph.stream({ messages: "Go." }, thread);
      await started;
      await stream.cancel();
      await sleep(10);
      const next = (where === "this process" ? graph : elsewhere()).invoke(input, thread);
      await sleep(60).then(released.open);
      expect([textsOf(await next)[2], runs.length]).toEqual(["receipt", 1]);
    },
  );

  test("with the state that its Command set", async () => {
    const command = ({ toolCallId }) =>
      new Command({
        update: {
          paid: 5,
          messages: [new ToolMessage({ content: "receipt", tool_call_id: toolCallId, artifact: 1n })],
        },
      });
    const { started, released, tools } = slowTool(command);
    const { send } = await open(onGo(payOnce), { tools, stateSchema: z.object({ paid: z.number().default(0) }) });
    const stop = new AbortController();
    const first = codeOf(send("Go.", { signal: stop.signal }));
    await started
      .then(() => stop.abort())
      .then(() => first)
      .then(released.open);
    const state = await send(input);
    expect([textsOf(state)[2], state.paid]).toEqual(["receipt", 5]);
  });

  test("when the database was down from the call to the end of the run", async () => {
    const outage = { isOn: false };
    const isPartOfLock = ({ given: [config] }) => config.configurable.checkpoint_ns === "lock";
    const checkpointer = connect(new MemorySaver(), (write, details) =>
      outage.isOn && !isPartOfLock(details) ? Promise.reject(new Error("down")) : write(),
    );
    const { send } = await open(onGo(payOnce), {
      checkpointer,
      tools: [toolOf("pay", () => ((outage.isOn = true), "receipt"))],
    });
    expect(await codeOf(send("Go."))).toBe("down");
    outage.isOn = false;
    expect(textsOf(await send(input))[2]).toBe("receipt");
  });
});

describe("the lock", () => {
  test.each(["this process", "another process"])(
    "rejects an update from %s during a question, and it changes nothing",
    async (where) => {
      const [asked, answered] = [gate(), gate()];
      const { graph, send, stored, elsewhere } = await open(() => (asked.open(), answered.then(() => "done")));
      const first = send("Hi.");
      await asked;
      const other = where === "this process" ? graph : elsewhere();
      expect(await codeOf(other.updateState(thread, { messages: "Note." }))).toBe("thread_conflict");
      answered.open();
      await first;
      expect(textsOf(await stored())).toEqual(["Hi.", "done"]);
    },
  );

  test("lets one of two processes go on, when a key can get two values as in MongoDB", async () => {
    const saver = new MemorySaver();
    const withoutIndex = () =>
      connect(saver, async (write, { method, given: [config, writes, slot] }) => {
        if (method === "put" || writes[0][0] !== "holder") return write();
        const isTaken = (await saver.getTuple(config)).pendingWrites.some(([, key]) => key === "holder");
        await sleep(2);
        return isTaken ? undefined : saver.putWrites(config, writes, `${slot}${writes[0][1].token}`);
      });
    const both = [
      await open(() => sleep(200, "done"), { checkpointer: withoutIndex() }),
      await open(() => sleep(200, "done"), { checkpointer: withoutIndex() }),
    ];
    expect(new Set(await Promise.all(both.map(({ send }) => codeOf(send("Hi.")))))).toEqual(
      new Set(["done", "thread_conflict"]),
    );
  });

  test("holds within a process on a checkpointer that keeps no writes at all", async () => {
    const checkpointer = connect(new MemorySaver(), (write, { method }) =>
      method === "put" ? write() : Promise.resolve(),
    );
    const { send } = await open(() => "done", { checkpointer });
    expect(await Promise.all([codeOf(send("A")), codeOf(send("B"))])).toEqual(["done", "thread_conflict"]);
    expect(await hurried(() => codeOf(send("C")))).toBe("done");
  });

  test("is released when nobody reads the stream, and after an error", async () => {
    const { graph, send, stored } = await open(["done", { status: 400, error: "No." }, "done"]);
    await graph.stream({ messages: "One." }, { ...thread, streamMode: "values" });
    while ((await stored()).messages?.length !== 2) await sleep(5);
    await sleep(20);
    expect([await codeOf(send("Two.")), await codeOf(send("Three."))]).toEqual(["bad_request", "done"]);
  });
});

describe.each([
  ["a graph", false],
  ["a subgraph", true],
])("a verdict in %s", (_form, nested) => {
  test.each([
    ["its writes", [writesTo("plan"), isCheckpoint]],
    ["its checkpoint", [isCheckpoint]],
    ["the claim", [writesTo("start 0")]],
  ])("an approval fails to store at %s, and a refusal then runs nothing", async (_where, tests) => {
    let isDown = false;
    const checkpointer = connect(new MemorySaver(), (write, details) =>
      isDown && tests.some((test) => test(details)) ? Promise.reject(new Error("down")) : write(),
    );
    const { send, runs } = await open(onGo(payOnce), { approve, nested, checkpointer });
    await send("Go.");
    isDown = true;
    await expect(send(resume(["a"]))).rejects.toThrow("down");
    isDown = false;
    expect([textsOf(await send(resume([])))[2], runs]).toEqual([expect.stringContaining("refused"), []]);
  });

  test("may come under its interrupt's id", async () => {
    const { send, runs } = await open(onGo(payOnce), { approve, nested });
    const [{ id }] = (await send("Go.")).__interrupt__;
    await send(resume({ [id]: ["a"] }));
    expect(runs).toHaveLength(1);
  });

  test("`false` answers a tool's own question, and refuses no later call", async () => {
    const { spy, runs } = spyTool("pay");
    const tools = [toolOf("ask", () => `said ${interrupt("Sure?")}`), spy];
    const { send } = await open(onGo(calls(["ask", {}, "a"], ["pay", {}, "b"])), { approve, nested, tools });
    await send("Go.");
    await send(resume(["a", "b"]));
    expect([textsOf(await send(resume(false)))[2], runs.length]).toEqual(["said false", 1]);
  });
});

test("approving an old pause that was refused runs the call there, and is rejected at the thread's end", async () => {
  const { graph, send, runs } = await open(onGo(payOnce), { approve });
  await send("Go.");
  const { config } = await graph.getState(thread);
  await send(resume([]));
  await expect(send(resume(["a"]))).rejects.toThrow('"a" was refused before');
  expect([textsOf(await send(resume(["a"]), config))[2], runs.length]).toEqual(["ok", 1]);
});

test("a rejected verdict stores nothing of its Command", async () => {
  const { send, saver } = await open(onGo(payOnce), {
    approve,
    stateSchema: z.object({ note: z.string().optional() }),
  });
  await send("Go.");
  const own = () =>
    JSON.stringify([
      saver.storage["1"][""],
      Object.entries(saver.writes).filter(([key]) => key.startsWith('["1","",')),
    ]);
  const before = own();
  expect([await codeOf(send(resume(["x"], { note: "paid" }))), own()]).toEqual(["invalid_options", before]);
});

test("a call cannot be edited while it runs, or after it has started", async () => {
  const { started, released, runs, tools } = slowTool();
  const { graph, send, stored } = await open(onGo(payOnce), { tools });
  const stop = new AbortController();
  const first = codeOf(send("Go.", { signal: stop.signal }));
  await started;
  const reply = new AIMessage({
    id: (await stored()).messages[1].id,
    tool_calls: [{ id: "a", name: "pay", args: { n: 6 } }],
  });
  const edit = () => graph.updateState(thread, { messages: [reply] });
  expect(await codeOf(edit())).toBe("thread_conflict");
  stop.abort();
  await first.then(released.open);
  await expect(edit()).rejects.toThrow("has started");
  expect([textsOf(await send(null))[2], runs]).toEqual(["receipt", [{ n: 5 }]]);
});

test("as a subgraph, a turn that failed after a call is finished by a resume, before the next question", async () => {
  const { send, runs } = await open([payOnce, { status: 500, error: "Down." }, "done", "done"], { nested: true });
  expect(await codeOf(send("Go."))).toBe("server_error");
  await send(null);
  expect([textsOf(await send("And now?")), runs.length]).toEqual([["Go.", "", "ok", "done", "And now?", "done"], 1]);
});

test("calls that each pause, or each run a subgraph, get their own answers within one reply", async () => {
  const child = new StateGraph(MessagesAnnotation)
    .addNode("ask", ({ messages }) => ({ messages: [["ai", `${messages[0].text} ${interrupt(messages[0].text)}`]] }))
    .addEdge("__start__", "ask")
    .compile();
  const [{ spy: pay, runs }, { spy: read, runs: reads }] = [spyTool("pay"), spyTool("read", { readOnly: true })];
  const ask = toolOf("ask", ({ about }) => `${about} ${interrupt(about)}`);
  const delegate = toolOf(
    "delegate",
    async ({ about }) => (await child.invoke({ messages: [about] })).messages[1].text,
  );
  const reply = calls(
    ["read"],
    ["pay"],
    ["ask", { about: "A" }],
    ["ask", { about: "B" }],
    ["delegate", { about: "C" }],
    ["delegate", { about: "D" }],
  );
  const { send } = await open(onGo(reply), { tools: [pay, read, ask, delegate] });
  let state = await send("Go.");
  while (state.__interrupt__) state = await send(resume(`for ${state.__interrupt__[0].value}`));
  expect([textsOf(state).slice(4, -1), runs.length, reads.length]).toEqual([
    ["A for A", "B for B", "C for C", "D for D"],
    1,
    1,
  ]);
});

describe("what the content filter refused is kept, and is not sent again", () => {
  const filter = ({ messages }) =>
    messages.some(({ content }) => content === "Bad.")
      ? { status: 400, error: "Content Exists Risk" }
      : onGo(payOnce)({ messages });
  const tools = [toolOf("pay", () => "Bad.")];

  test.each([
    ["a question", "Bad."],
    ["a result", "Go."],
  ])("in a thread: %s", async (_what, question) => {
    const { send } = await open(filter, { tools });
    expect(await codeOf(send(question))).toBe("filtered_reply");
    expect(textsOf(await send("Good.")).slice(-3)).toEqual(["Bad.", "Good.", "done"]);
  });

  test.each(LOOPS)("from error.messages of the %s loop, saved as JSON", async (_name, run) => {
    const { error } = await play(run, false, filter, { messages: "Bad." });
    const messages = [...JSON.parse(JSON.stringify(error.messages)), "Good."];
    expect(textsOf(await play(run, false, filter, { messages }))).toEqual(["Bad.", "Good.", "done"]);
  });
});

test.each([
  [
    "thirty objects that refer to each other",
    () => {
      const all = Array.from({ length: 30 }, (_, id) => ({ id }));
      for (const each of all) each.others = all.filter((other) => other !== each);
      return all;
    },
  ],
  ["an object nested 3,000 deep", () => Array.from({ length: 3000 }).reduce((inner) => ({ inner }), { leaf: 1 })],
  ["one object that is shared 2^60 times", () => Array.from({ length: 60 }).reduce((inner) => [inner, inner], [])],
])("an artifact of %s is stored, and the thread opens", async (_kind, make) => {
  const tools = [toolOf("pay", () => ["receipt", make()], { responseFormat: "content_and_artifact", readOnly: true })];
  const { send, stored } = await open(onGo(payOnce), { tools });
  await send("Go.");
  expect(textsOf(await stored()).slice(2)).toEqual(["receipt", "done"]);
});

test.each(["async", "exit"])(
  "with durability %s, a call does not start before its reply is stored",
  async (durability) => {
    const { send, checkpointer, runs } = await open(onGo(payOnce));
    checkpointer.arm((write) => isCheckpoint(write) && write.given[1].channel_values.messages?.length === 2);
    const ending = await hurried(() => send("Go.", { durability })).then(
      (state) => textsOf(state)[2],
      ({ message }) => message,
    );
    expect([ending, runs]).toEqual([expect.stringMatching(/disk full|durability: "sync"/), []]);
  },
);

test("arguments that nest too deeply for a checkpoint get an error result, and the thread opens", async () => {
  const nested = (depth) => Array.from({ length: depth }).reduce((inner) => ({ inner }), 1);
  const { send, stored, runs } = await open(onGo(calls(["pay", nested(38)], ["pay", nested(60)])));
  await send("Go.");
  expect([textsOf(await stored())[3], runs]).toEqual([expect.stringContaining("38 levels"), [nested(38)]]);
});
