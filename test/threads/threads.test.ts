import { AIMessage, HumanMessage, RemoveMessage, ToolMessage } from "@langchain/core/messages";
import {
  Annotation,
  Command,
  MemorySaver,
  MessagesAnnotation,
  REMOVE_ALL_MESSAGES,
  ReducedValue,
  StateGraph,
  StateSchema,
  interrupt,
} from "@langchain/langgraph";
import { add, createGraph } from "deepseek-tool-loop";
import { z } from "zod";
import { LOOPS, calls, codeOf, collect, gate, resume, serve, spyTool, textsOf, thread, toolOf } from "../helpers.js";

const UNKNOWN = expect.stringContaining("The outcome is unknown");

describe.each([
  ["blocking", false],
  ["streamed", true],
])("a thread (%s)", (_, streaming) => {
  async function open(script, options = {}) {
    const { spy: pay, runs } = spyTool("pay");
    const { model, fake } = await serve(script, { streaming });
    const graph = createGraph({ model, tools: [pay], checkpointer: new MemorySaver(), ...options });
    const send = (input, config) =>
      graph.invoke(typeof input === "string" ? { messages: input } : input, { ...thread, ...config });
    const stored = async () => (await graph.getState(thread)).values;
    return { graph, fake, runs, send, stored };
  }
  const payTwo = calls(["pay", { n: 1 }, "a"], ["pay", { n: 2 }, "b"]);
  const thenDone =
    (first) =>
    ({ messages }) =>
      messages.length === 1 ? first : "done";
  const approve = "interrupt";

  test.each([[true], [["a"]], [["b", "x"]], [{ approve: ["b"], refuse: ["b"] }], [{ aprove: ["b"] }], ["yes"]])(
    "the verdict %j does not name the waiting call, so the thread stays paused",
    async (verdict) => {
      const { graph, runs, send } = await open(
        [calls(["pay", { n: 5 }, "a"]), calls(["pay", { n: 9999 }, "b"]), "done"],
        { approve },
      );
      await send("Go.");
      await send(resume(["a"]));
      await expect(send(resume(verdict))).rejects.toMatchObject({
        code: "invalid_options",
        message: expect.stringMatching(/still paused.*"b"/),
      });
      const { next, tasks } = await graph.getState(thread);
      expect([runs, next, tasks[0].interrupts[0].value.calls[0].id]).toEqual([[{ n: 5 }], ["approve"], "b"]);
      expect(textsOf(await send(resume({ refuse: ["b"], reason: "Too much." }))).slice(-2)).toEqual([
        expect.stringContaining("Too much."),
        "done",
      ]);
    },
  );

  test("the pause shows only valid calls, with the very arguments that then run", async () => {
    const { spy, runs } = spyTool("pay", { schema: z.object({ n: z.number(), key: z.number().default(Math.random) }) });
    const { send } = await open([calls(["pay", { n: "1" }, "a"], ["pay", { n: 2 }, "b"]), "done"], {
      approve,
      tools: [spy],
    });
    const [{ value }] = (await send("Go.")).__interrupt__;
    await send(resume(["b"]));
    expect(value.calls.map(({ args }) => args)).toEqual(runs);
    expect(runs).toEqual([{ n: 2, key: expect.any(Number) }]);
  });

  test("arguments that a thread cannot hold run only if they are read the same again", async () => {
    const toolFor = (name, make) => spyTool(name, { schema: z.object({}).transform(make) });
    const [same, other] = [toolFor("same", () => ({ n: 1n })), toolFor("other", () => ({ n: 1n, key: Math.random() }))];
    const { send } = await open([calls(["same", {}, "a"], ["other"]), "done"], {
      approve,
      tools: [same.spy, other.spy],
    });
    expect((await send("Go.")).__interrupt__[0].value.calls).toMatchObject([{ id: "a", args: { n: "1" } }]);
    await send(resume(["a"]));
    expect([same.runs, other.runs]).toEqual([[{ n: 1n }], []]);
  });

  test("of two resumes at once, one runs the calls and the other gets a typed error", async () => {
    const { runs, send, stored } = await open(thenDone(payTwo), { approve });
    await send("Go.");
    const endings = await Promise.all([1, 2].map(() => codeOf(send(resume(["a", "b"])))));
    expect([new Set(endings), runs]).toEqual([new Set(["done", "thread_conflict"]), [{ n: 1 }, { n: 2 }]]);
    expect(textsOf(await stored()).slice(2)).toEqual(["ok", "ok", "done"]);
  });

  test("a second resume during a call leaves the thread to the run that is at work", async () => {
    const [started, released] = [gate(), gate()];
    const slow = toolOf("pay", () => (started.open(), released.then(() => "paid")));
    const { send } = await open(thenDone(calls(["pay", {}, "a"])), { approve, tools: [slow] });
    await send("Go.");
    const first = send(resume(["a"]));
    await started;
    expect(await codeOf(send(resume(["a"])))).toBe("thread_conflict");
    released.open();
    expect(textsOf(await first).slice(2)).toEqual(["paid", "done"]);
  });

  test("a resume of an old checkpoint runs no call again", async () => {
    const { graph, runs, send } = await open(thenDone(payTwo), { approve });
    await send("Go.");
    const { config } = await graph.getState(thread);
    await send(resume(["a", "b"]));
    expect(textsOf(await send(resume(["a", "b"]), config)).slice(2)).toEqual(["ok", "ok", "done"]);
    expect(runs).toHaveLength(2);
  });

  test.each([
    [false, [1, 2], UNKNOWN],
    [true, [1, 1, 2], "paid"],
  ])("after an abort that ends a call, idempotentHint %s", async (idempotentHint, expected, result) => {
    const controller = new AbortController();
    const runs = [];
    const obeys = ({ n }, { signal }) => (runs.push(n), controller.abort(), signal.throwIfAborted(), "paid");
    const pay = toolOf("pay", obeys, {
      metadata: { annotations: { idempotentHint } },
    });
    const { send } = await open(thenDone(payTwo), { tools: [pay] });
    await expect(send("Go.", { signal: controller.signal })).rejects.toThrow(/abort/i);
    expect([textsOf(await send(null)).slice(2), runs]).toEqual([[result, "paid", "done"], expected]);
  });

  test("of two questions at once, one is answered and the other gets a typed error", async () => {
    const { send, stored } = await open(({ messages }) => `To ${messages.at(-1).content}`);
    await send("First.");
    const endings = await Promise.all(["A", "B"].map((question) => codeOf(send(question))));
    const kept = "AB"[endings.indexOf("done")];
    expect(new Set(endings)).toEqual(new Set(["done", "thread_conflict"]));
    expect(textsOf(await stored())).toEqual(["First.", "To First.", kept, `To ${kept}`]);
  });

  test("of two updates at once, one is kept and the other gets a typed error", async () => {
    const { graph, send, stored } = await open(["Hello."]);
    await send("Hi.");
    const endings = await Promise.all(["A", "B"].map((note) => codeOf(graph.updateState(thread, { messages: note }))));
    expect(new Set(endings)).toEqual(new Set(["done", "thread_conflict"]));
    expect(textsOf(await stored())).toEqual(["Hi.", "Hello.", "AB"[endings.indexOf("done")]]);
  });

  test("a second question does not take over from one that waits for the model", async () => {
    const { send, stored } = await open([async () => `B got ${await codeOf(send("B"))}`]);
    expect([await codeOf(send("A")), textsOf(await stored())]).toEqual(["done", ["A", "B got thread_conflict"]]);
  });

  test.each(["tools", "approve", "model"])(
    "when updateState answers one call as the node %s, the other still needs approval",
    async (node) => {
      const { graph, runs, send } = await open([payTwo, "done"], { approve });
      await send("Go.");
      await graph.updateState(thread, { messages: [new ToolMessage({ content: "by hand", tool_call_id: "a" })] }, node);
      expect([(await send(null)).__interrupt__[0].value.calls.map(({ id }) => id), runs]).toEqual([["b"], []]);
      await send(resume(["b"]));
      expect(runs).toEqual([{ n: 2 }]);
    },
  );

  test("an approval does not cover a call that was changed afterwards", async () => {
    const { graph, runs, send } = await open([calls(["pay", { n: 1 }, "a"])], { approve });
    const { id } = (await send("Go.")).messages[1];
    await send(resume(["a"]), { interruptBefore: ["tools"] });
    await graph.updateState(thread, {
      messages: [new AIMessage({ id, tool_calls: [{ id: "a", name: "pay", args: { n: 9999 } }] })],
    });
    expect([(await send(null)).__interrupt__[0].value.calls[0].args, runs]).toEqual([{ n: 9999 }, []]);
  });

  test.each([
    ["updateState", async (graph, update) => (await graph.updateState(thread, update), null)],
    ["the resume itself", async (_graph, update) => new Command({ resume: ["a"], update })],
  ])("a verdict does not cover a call that %s changed after it was shown", async (_how, change) => {
    const { graph, runs, send } = await open([calls(["pay", { n: 5 }, "a"]), "done"], { approve });
    const { id } = (await send("Go.")).messages[1];
    const update = { messages: [new AIMessage({ id, tool_calls: [{ id: "a", name: "pay", args: { n: 9999 } }] })] };
    const [shown] = (await send(await change(graph, update))).__interrupt__[0].value.calls;
    expect([shown.args, await codeOf(send(resume(["a"]))), [...runs]]).toEqual([{ n: 9999 }, "invalid_options", []]);
    await send(resume([shown.id]));
    expect(runs).toEqual([{ n: 9999 }]);
  });

  test("a verdict that is sent twice does not answer a tool's own question", async () => {
    const { send } = await open([calls(["pay", {}, "a"], ["add", {}, "r"]), "done"], {
      approve,
      tools: [toolOf("pay", () => interrupt("Really?")), add],
    });
    await send("Go.");
    for (const _click of [1, 2]) expect(await send(resume(["a", "r"]))).toHaveBeenInterrupted("Really?");
    expect(textsOf(await send(resume("Yes.")))[2]).toBe("Yes.");
  });

  test("rounds are counted anew when a turn ends in a system message", async () => {
    const { send } = await open(({ messages }) => (messages.at(-1).role === "tool" ? "done" : calls(["pay"])), {
      maxRounds: 1,
    });
    for (const _turn of [1, 2])
      expect(textsOf(await send({ messages: ["Go.", ["system", "It is noon."]] })).at(-1)).toBe("done");
  });

  test("images as bytes, and odd values in a question or in the state, last into the next turn", async () => {
    const image = { type: "image", data: new TextEncoder().encode("ABC"), mimeType: "image/png" };
    const stateSchema = Annotation.Root({ owed: Annotation(), seen: Annotation() });
    const { send, fake, stored } = await open([calls(["draw"]), "One.", "Two."], {
      tools: [toolOf("draw", () => [image])],
      stateSchema,
    });
    const question = new HumanMessage({ content: [image], additional_kwargs: { n: 1n, on: new Date(0) } });
    await send({ messages: question, owed: new Map([["a", 1n]]), seen: new Set([1]) });
    await send("More.");
    const part = { type: "image_url", image_url: { url: "data:image/png;base64,QUJD" } };
    expect([0, 2].map((index) => fake.requests[2].messages[index].content)).toEqual([[part], [part]]);
    const { messages, owed, seen } = await stored();
    expect([messages[0].additional_kwargs, owed, [...seen]]).toEqual([
      { n: "1", on: new Date(0).toJSON() },
      [["a", "1"]],
      [1],
    ]);
  });

  const cycle = { name: "loop" };
  cycle.self = cycle;
  const lookalike = { lc: 1, type: "constructor", id: ["my", "Thing"], kwargs: {} };
  test.each([
    ["a Date", { on: new Date(0) }, { on: "1970-01-01T00:00:00.000Z" }],
    ["a Map", new Map([["a", 1n]]), [["a", "1"]]],
    ["NaN", [NaN], ["NaN"]],
    ["a cycle", cycle, { name: "loop", self: "(a value that holds itself)" }],
    ["a serialized object", { thing: lookalike }, { thing: JSON.stringify(lookalike) }],
  ])("%s in an artifact keeps its meaning, and the thread opens", async (_kind, artifact, expected) => {
    const tools = [toolOf("get", () => ["ok", artifact], { responseFormat: "content_and_artifact" })];
    const { send, stored } = await open([calls(["get"]), "done"], { tools });
    await send("Go.");
    expect((await stored()).messages[2].artifact).toEqual(expected);
  });

  test("updateState may remove all messages, or one by the id that getState gave", async () => {
    const { graph, send, stored } = await open(() => "Hello.");
    await send({ messages: [{ role: "user", content: "One." }] });
    await graph.updateState(thread, { messages: ["Two."] });
    await graph.updateState(thread, { messages: [new RemoveMessage({ id: (await stored()).messages[0].id })] });
    expect(textsOf(await stored())).toEqual(["Hello.", "Two."]);
    await graph.updateState(thread, { messages: [new RemoveMessage({ id: REMOVE_ALL_MESSAGES })] });
    expect(await graph.getState(thread)).toMatchObject({ values: { messages: [] }, next: [] });
    expect(textsOf(await send("Again."))).toEqual(["Again.", "Hello."]);
  });

  test("when approve throws, the error is typed, and the thread can go on", async () => {
    const verdicts = [() => Promise.reject(new Error("oops")), () => true];
    const { runs, send } = await open([calls(["pay"]), "done"], { approve: () => verdicts.shift()() });
    await expect(send("Go.")).rejects.toMatchObject({ code: "callback_failed", messages: { length: 3 } });
    expect([textsOf(await send(null)).at(-1), runs.length]).toEqual(["done", 1]);
  });

  test("system is not stored, context arrives, and neither output nor state shows our bookkeeping", async () => {
    const who = toolOf("who", (_args, { context }) => context.user);
    const { graph, fake, send, stored } = await open(thenDone("done"), {
      tools: [who],
      system: "Be brief.",
      approve: () => true,
    });
    const values = await collect(graph.stream({ messages: "Go." }, { ...thread, streamMode: "values" }));
    for (const state of [...values, await send("Again."), await stored()])
      expect(Object.keys(state)).toEqual(["messages"]);
    expect([fake.requests[1].messages[0].role, (await stored()).messages[0].type]).toEqual(["system", "human"]);
    const other = await open([calls(["who"]), "done"], { tools: [who] });
    expect(textsOf(await other.send("Go.", { context: { user: "u1" } }))[2]).toBe("u1");
  });

  test("stopWhen keeps the round's results, and counts the usage since the question", async () => {
    const step = { ...calls(["pay"]), usage: { prompt_tokens: 10, completion_tokens: 0 } };
    const { send, stored } = await open(() => step, { stopWhen: ({ usage }) => usage.total_tokens >= 20 });
    for (const length of [5, 10]) {
      await expect(send("Go.")).rejects.toMatchObject({ code: "stopped", usage: { total_tokens: 20 } });
      expect((await stored()).messages).toHaveLength(length);
    }
  });

  test("output is a key of the state, and the last question's is never shown as this one's", async () => {
    const script = ["Text.", calls(["final_answer", { n: 1 }]), calls(["pay"])];
    const { send } = await open(script, { output: z.object({ n: z.int() }), approve });
    expect((await send("One.")).output).toEqual({ n: 1 });
    expect((await send("Two.")).output).toBeUndefined();
  });

  describe("stateSchema", () => {
    const concat = (all, more) => [...all, ...more];
    const setter = (commandOf, options) =>
      toolOf(
        "set",
        (args, { toolCallId, state }) => {
          const { update, ...rest } = commandOf(args);
          const messages = [new ToolMessage({ content: `was ${state.city}`, tool_call_id: toolCallId })];
          return new Command({ ...rest, update: { ...update, messages } });
        },
        options,
      );
    const stateSchema = z.object({ city: z.string(), home: z.object({}).optional() }).refine(() => true);

    test.each([
      [
        "Annotation",
        Annotation.Root({
          ...MessagesAnnotation.spec,
          city: Annotation(),
          log: Annotation({ reducer: concat, default: () => [] }),
        }),
      ],
      [
        "StateSchema",
        new StateSchema({
          city: z.string(),
          log: new ReducedValue(z.array(z.string()).default([]), { reducer: concat }),
        }),
      ],
    ])("a Command updates the keys of %s", async (_kind, stateSchema) => {
      const tools = [setter(({ city }) => ({ update: { city, log: [city] } }))];
      const { send, stored } = await open([calls(["set", { city: "B" }], ["set", { city: "C" }]), "done"], {
        tools,
        stateSchema,
      });
      const { messages, ...own } = await send({ messages: "Go.", city: "A" });
      expect([own, textsOf({ messages }).slice(2, 4)]).toEqual([{ city: "C", log: ["B", "C"] }, ["was A", "was B"]]);
      expect(await stored()).toMatchObject(own);
    });

    test("a zod default holds until the key is set, and does not overwrite it later", async () => {
      const { send } = await open(() => "done", { stateSchema: z.object({ city: z.string().default("A") }) });
      expect([(await send("1")).city, (await send({ messages: "2", city: "B" })).city, (await send("3")).city]).toEqual(
        ["A", "B", "B"],
      );
    });

    test.each([
      ['"town"', { update: { city: "B", town: "B" } }],
      ['"plan"', { update: { plan: {} } }],
      ["goto", { update: { city: "B" }, goto: "model" }],
      ["city", { update: { city: 7 } }],
      ["zip", { update: { home: { zip: 1 } } }],
    ])("a Command that cannot be applied changes nothing, and the result names %s", async (words, command) => {
      const { send } = await open([calls(["set"]), "done"], { tools: [setter(() => command)], stateSchema });
      const { city, messages } = await send({ messages: "Go.", city: "A" });
      expect([city, messages[2].status, messages[2].text]).toEqual(["A", "error", expect.stringContaining(words)]);
    });

    const answer = () => new ToolMessage({ content: "set", tool_call_id: "a" });
    test.each([
      ["in a list of one", () => [new Command({ update: { log: ["x"], messages: [answer()] } })], "set", ["x"]],
      ["in a longer list", () => [new Command({ update: { log: ["x"] } }), answer()], "one Command", []],
      ["with no result", () => new Command({ update: { log: ["x"] } }), "no ToolMessage", []],
      [
        "with a key twice",
        () =>
          new Command({
            update: [
              ["log", ["x"]],
              ["log", ["y"]],
              ["messages", [answer()]],
            ],
          }),
        '"log" twice',
        [],
      ],
      [
        "that the reducer rejects",
        () => new Command({ update: { log: 7, messages: [answer()] } }),
        '"log" cannot take',
        [],
      ],
      [
        "that removes its own call",
        () => new Command({ update: { messages: [new RemoveMessage({ id: REMOVE_ALL_MESSAGES }), answer()] } }),
        "removes the reply",
        [],
      ],
    ])("a Command %s is applied whole, or not at all", async (_kind, body, words, log) => {
      const stateSchema = Annotation.Root({ log: Annotation({ reducer: concat, default: () => [] }) });
      const { send } = await open([calls(["set", {}, "a"]), "done"], { tools: [toolOf("set", body)], stateSchema });
      const state = await send("Go.");
      expect([state.log, textsOf(state).slice(2)]).toEqual([log, [expect.stringContaining(words), "done"]]);
    });

    test("with no checkpointer, a value stays as it is", async () => {
      const { send } = await open(["done"], {
        checkpointer: undefined,
        stateSchema: z.object({ on: z.date(), n: z.bigint() }),
      });
      expect(await send({ messages: "Go.", on: new Date(0), n: 1n })).toMatchObject({ on: new Date(0), n: 1n });
    });

    test("two calls that run together cannot both set a key that has no reducer", async () => {
      const tools = [setter(({ city }) => ({ update: { city } }), { readOnly: true })];
      const { send } = await open([calls(["set", { city: "B" }], ["set", { city: "C" }]), "done"], {
        tools,
        stateSchema,
      });
      const { city, messages } = await send("Go.");
      expect([city, messages[2].status, messages[3].status]).toEqual(["B", "success", "error"]);
    });

    test("an input with an unknown key or a wrong value is refused", async () => {
      const { send } = await open([], { stateSchema });
      await expect(send("Go.", { approve: () => false })).rejects.toThrow("not in the config");
      await expect(send({ mesages: "Go." })).rejects.toThrow('Did you mean "messages"');
      await expect(send({ messages: "Go.", city: 7 })).rejects.toThrow("does not match stateSchema");
    });
  });
});

test.each([
  [{ onEvent() {} }, "stream mode"],
  [{ checkPointer: {} }, '"checkpointer"'],
  [{ stateSchema: z.object({ rounds: z.int() }) }, '"rounds"'],
])("createGraph refuses %j", async (options, words) => {
  const { model } = await serve([]);
  expect(() => createGraph({ model, tools: [], ...options })).toThrow(words);
});

describe("inside a graph of the user's", () => {
  const parentOf = (node, schema = MessagesAnnotation) =>
    new StateGraph(schema)
      .addNode("inner", node)
      .addEdge("__start__", "inner")
      .compile({ checkpointer: new MemorySaver() });

  test.each(LOOPS)("the %s loop never uses the parent's checkpointer", async (_, run) => {
    const { model } = await serve();
    const questions = ["1+2", "3*4"];
    const parent = parentOf(async (_state, config) => {
      const { answer } = await run(
        { model, tools: [add, toolOf("multiply", () => 12)], messages: questions.shift() },
        config,
      );
      return { messages: [["ai", `${answer} ${interrupt("Go on?")}`]] };
    });
    await parent.invoke({ messages: [] }, thread);
    expect(textsOf(await parent.invoke(resume("Yes."), thread))).toEqual(["3 × 4 = 12. Yes."]);
    expect(Object.keys(parent.checkpointer.storage["1"])).toEqual([""]);
  });

  test("a subgraph pauses, runs each call once, and is not held to the parent's recursion limit", async () => {
    const { spy, runs } = spyTool();
    const ids = Array.from({ length: 30 }, (_, n) => `c${n}`);
    const { model } = await serve(({ messages }) =>
      messages.length === 1 ? calls(...ids.map((id) => ["spy", {}, id])) : "done",
    );
    const schema = Annotation.Root({ ...MessagesAnnotation.spec, other: Annotation() });
    const parent = parentOf(createGraph({ model, tools: [spy], approve: "interrupt" }), schema);
    await parent.invoke({ messages: ["Go."], other: 1 }, thread);
    const { config } = await parent.getState(thread);
    await expect(parent.invoke(resume(true), thread)).rejects.toThrow("still paused");
    expect(textsOf(await parent.invoke(resume(ids), thread)).at(-1)).toBe("done");
    await parent.invoke(resume(ids), config);
    expect(runs).toHaveLength(30);
  });
});
