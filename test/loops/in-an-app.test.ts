import { InMemoryCache } from "@langchain/core/caches";
import { SystemMessage } from "@langchain/core/messages";
import { RunCollectorCallbackHandler } from "@langchain/core/tracers/run_collector";
import { ChatDeepSeek } from "@langchain/deepseek";
import { add, createGraph } from "deepseek-tool-loop";
import { z } from "zod";
import { z as z3 } from "zod/v3";
import { MODES, calls, play, serve, spyTool, toolOf } from "../helpers.js";

const sum = calls(["add", { a: 1, b: 2 }]);
const usage = { prompt_tokens: 10, completion_tokens: 5 };
const texts = (request) => request.messages.map(({ content }) => content);

describe.each(MODES)("in an app (%s)", (_, run, streamed) => {
  const go = (script, options, config) => play((given) => run(given, config), streamed, script, options);
  const onEvent = streamed ? () => {} : undefined;

  test.each([["Be brief."], [new SystemMessage("Be brief.")]].map(([system]) => [typeof system, system]))(
    "system, given as %s, is sent first in every request and is not stored",
    async (_kind, system) => {
      const { fake, messages } = await go([sum, "3"], { system, prepare: (all) => all.slice(-3) });
      expect(fake.requests.map(({ messages }) => messages[0])).toEqual(
        Array(2).fill({ role: "system", content: "Be brief." }),
      );
      expect(messages.map(({ type }) => type)).toEqual(["human", "ai", "tool", "ai"]);
    },
  );

  test("the config reaches the tools, approve and prepare; a tool also gets its call's id and the state", async () => {
    const seen = [];
    const note = (config) => seen.push([config.context.user, config.configurable.plan]);
    const who = toolOf(
      "who",
      (_args, runtime) => (
        note(runtime),
        `${runtime.toolCallId} ${runtime.state.messages.length} ${Object.keys(runtime.state)}`
      ),
    );
    const { results } = await go(
      [calls(["who", {}, "a"], ["who", {}, "b"]), "done"],
      { tools: [who], approve: (_call, config) => note(config) > 0, prepare: (all, config) => (note(config), all) },
      { context: { user: "u1" }, configurable: { plan: "gold" } },
    );
    expect(seen).toEqual(Array(6).fill(["u1", "gold"]));
    expect(results.map(({ content }) => content)).toEqual(["a 2 messages", "b 3 messages"]);
  });

  test("one run is one trace, with its tags on the model and the tools", async () => {
    const tracer = new RunCollectorCallbackHandler();
    await go([sum, "3"], {}, { callbacks: [tracer], tags: ["support"], runName: "ticket" });
    const leaves = (run) => (run.run_type === "chain" ? run.child_runs.flatMap(leaves) : [run]);
    expect(tracer.tracedRuns.map(({ name }) => name)).toEqual(["ticket"]);
    expect(leaves(tracer.tracedRuns[0])).toMatchObject(
      ["llm", "tool", "llm"].map((type) => ({ run_type: type, tags: expect.arrayContaining(["support"]) })),
    );
  });

  test("a signal or a timeout in the config stops the run", async () => {
    expect((await go([], {}, { signal: AbortSignal.abort() })).error.code).toBe("aborted");
    expect((await go([{ hang: true }], {}, { timeout: 30 })).error.code).toBe("aborted");
  });

  test("prepare chooses what is sent and leaves the history alone, and ids stay distinct from those it hid", async () => {
    const prepare = (messages) => (messages.splice(1), [...messages, ["user", "Hint."]]);
    const { fake, messages } = await go([sum, sum, "3"], { prepare });
    expect(fake.requests.map(texts)).toEqual(Array(3).fill(["Go.", "Hint."]));
    expect(messages).toHaveLength(6);
    expect(messages).toBeValidHistory();
  });

  test("stopWhen is asked once after each round, and the error has the usage and a history to go on from", async () => {
    const asked = [];
    const stopWhen = async ({ messages, usage, rounds }) => (
      asked.push([rounds, messages.length]),
      usage.total_tokens >= 30
    );
    const { error } = await go(() => ({ ...sum, usage }), { stopWhen });
    expect(asked).toEqual([
      [1, 3],
      [2, 5],
    ]);
    expect(error).toMatchObject({ code: "stopped", usage: { total_tokens: 30 }, messages: { length: 5 } });
    expect((await go(["done"], { messages: error.messages, stopWhen: () => true })).answer).toBe("done");
  });

  test.each([
    ["bad_key", { status: 401, error: "no" }, {}, 15],
    ["max_rounds", { ...sum, usage }, { maxRounds: 1 }, 30],
  ])("the error %s carries the usage", async (code, step, options, total) => {
    expect((await go([{ ...sum, usage }, step], options)).error).toMatchObject({
      code,
      usage: { total_tokens: total },
    });
  });

  test.each(["prepare", "stopWhen"])("when %s throws, the run ends as callback_failed", async (name) => {
    const { error } = await go([sum], { [name]: () => Promise.reject(new Error("oops")) });
    expect(error).toMatchObject({ code: "callback_failed", message: `${name} threw: oops` });
    expect(error.messages).toBeValidHistory();
  });

  test("a refusal's reason goes to the model", async () => {
    const { spy, runs } = spyTool();
    const { results } = await go([calls(["spy"]), "done"], {
      tools: [spy],
      approve: () => ({ reason: "Over 100 元." }),
    });
    expect([runs, results[0].content]).toEqual([
      [],
      "Error: The call was not run: the user refused it. Reason: Over 100 元.",
    ]);
  });

  describe("output", () => {
    const output = z.object({ city: z.string(), days: z.int().default(1) });
    const answers = (args) => calls(["final_answer", args]);

    test("a wrong value goes back to the model, and thinking stays on", async () => {
      const {
        output: value,
        answer,
        results,
        fake,
        messages,
      } = await go([sum, answers({ city: 7 }), answers({ city: "杭州" })], { output });
      expect([value, answer]).toEqual([{ city: "杭州", days: 1 }, '{"city":"杭州"}']);
      expect(results[1].content).toMatch(/expected string[^]*city/);
      expect(fake.requests.filter((request) => request.thinking ?? request.tool_choice)).toEqual([]);
      expect(messages).toBeValidHistory();
    });

    test("text is no answer unless it is the value", async () => {
      const { output: value, fake } = await go(
        ["It is 杭州.", '{"city":"a","town":"b"}', '```json\n{"city":"杭州"}\n```'],
        { output },
      );
      expect(value).toEqual({ city: "杭州", days: 1 });
      expect(texts(fake.requests[1]).at(-1)).toContain("final_answer");
    });

    test("a model that never gives it stops at the round limit", async () => {
      const { error, fake } = await go(() => "No.", { output, maxRounds: 2 });
      expect([error.code, fake.requests.length]).toEqual(["max_rounds", 3]);
    });

    test("an answer beside other calls is not taken, since it cannot rest on their results", async () => {
      const early = calls(["add", { a: 1, b: 2 }], ["final_answer", { city: "guess" }]);
      expect((await go([early, answers({ city: "3" })], { output })).output.city).toBe("3");
    });

    test.each([
      ["a list", z.array(z.int()), [1], [1]],
      ["zod 3's enum", z3.enum(["yes", "no"]), "no", "no"],
      ["a transform", z.string().transform((text) => new URL(text).host), "https://a.cn/", "a.cn"],
      ["null", z.null(), null, null],
    ])("it may be %s", async (_kind, output, value, expected) => {
      expect((await go([answers({ value })], { output })).output).toEqual(expected);
    });
  });

  test("returnDirect ends the run with the tool's result, once the reply's other calls have run; an error does not", async () => {
    const { spy, runs } = spyTool();
    const direct = toolOf("direct", ({ ok }) => (ok ? "Ticket 7" : Promise.reject("no")), { returnDirect: true });
    const { answer, messages } = await go([calls(["direct"]), calls(["direct", { ok: true }], ["spy"])], {
      tools: [direct, spy],
    });
    expect([answer, runs.length, messages.length]).toEqual(["Ticket 7", 1, 6]);
  });

  test("a returnDirect answer is whole, however long", async () => {
    const direct = toolOf("direct", () => "x".repeat(500), { returnDirect: true });
    expect((await go([calls(["direct"])], { tools: [direct], maxResultLength: 100 })).answer).toHaveLength(500);
  });

  test("a tool may call writer, and cannot reorder the history through its state", async () => {
    const rude = toolOf("rude", (_args, { state, writer }) => (writer("half way"), state.messages.reverse().length));
    expect((await go([calls(["rude"]), "done"], { tools: [rude] })).messages.map(({ text }) => text)).toEqual([
      "Go.",
      "",
      "2",
      "done",
    ]);
  });

  test("a tool that the server runs is passed on", async () => {
    const { fake } = await go(["done"], { tools: [add, { type: "deepseek_read_url" }] });
    expect(fake.requests[0].tools[1]).toEqual({ type: "deepseek_read_url" });
  });

  test("maxConcurrency limits the calls that run together", async () => {
    let [now, most] = [0, 0];
    const read = toolOf("read", async () => ((most = Math.max(most, ++now)), await new Promise(setImmediate), now--), {
      readOnly: true,
    });
    await go([calls(...Array(5).fill(["read"])), "done"], { tools: [read] }, { maxConcurrency: 2 });
    expect(most).toBe(2);
  });

  describe("a wrapped model", () => {
    test("withConfig keeps its settings", async () => {
      const { model, fake } = await serve([sum, "3"]);
      await run({ model: model.withConfig({ thinking: false }).withRetry(), tools: [add], messages: "Go.", onEvent });
      expect(fake.requests[1]).toMatchObject({ thinking: { type: "disabled" }, tools: [{}], stream: streamed });
    });

    test("withFallbacks goes on after a bad reply, and says that the tokens are void", async () => {
      const first = await serve(() => ({ text: "wro", finishReason: "length" }));
      const second = await serve([sum, "3"]);
      const model = new ChatDeepSeek(first.fake.settings).withFallbacks([second.model]);
      const seen = [];
      const listen = streamed
        ? (event) => event.type === "arguments" || seen.push(event.text ?? event.type)
        : undefined;
      expect((await run({ model, tools: [add], messages: "Go.", onEvent: listen })).answer).toBe("3");
      expect(seen.slice(0, 3)).toEqual(streamed ? ["wro", "retry", "message"] : []);
    });

    test("one that has tools already is refused", async () => {
      const { model } = await serve([]);
      expect((await go([], { model: model.bindTools([add]).withRetry() })).error.code).toBe("invalid_options");
    });
  });

  test.each(["insufficient_system_resource", "aborted", "length"])(
    "stock ChatDeepSeek's reply that ends on %s is no answer",
    async (finishReason) => {
      const { fake } = await serve([{ text: "It is 12", finishReason }]);
      const { error } = await go([], { model: new ChatDeepSeek(fake.settings) });
      expect(error.code).toMatch(/_reply$/);
    },
  );

  test("stock ChatDeepSeek's numbers are not rounded either", async () => {
    const { fake } = await serve([calls(["spy", '{"n":9007199254740993}']), "done"]);
    const { spy, runs } = spyTool();
    const model = new ChatDeepSeek({ ...fake.settings, modelKwargs: { thinking: { type: "disabled" } } });
    expect([(await go([], { model, tools: [spy] })).answer, runs]).toEqual(["done", []]);
  });

  test("onEvent is told the text of a cached reply", async () => {
    const { model } = await serve([{ reasoning: "So.", text: "Hello there" }], { cache: new InMemoryCache() });
    await run({ model, tools: [add], messages: "Hi", onEvent() {} });
    const seen = [];
    await run({ model, tools: [add], messages: "Hi", onEvent: (event) => seen.push(event.text ?? event.type) });
    expect(seen).toEqual(["So.", "Hello there", "message"]);
  });

  test.each(
    [
      [{ aprove: () => false }, {}, /"aprove".*Did you mean "approve"/],
      [{ systemPrompt: "Hi" }, {}, /Did you mean "system"/],
      [{ max_rounds: undefined }, {}, /Did you mean "maxRounds"/],
      [{ context: {} }, {}, /second argument/],
      [{ checkpointer: {} }, {}, /Only createGraph/],
      [{ approve: "interrupt" }, {}, /approve must be a function/],
      [{ approve: null }, {}, /approve must be a function/],
      [{ output: { type: "object" } }, {}, /zod schema/],
      [{ trustHints: ["ad"] }, {}, /"ad"/],
      [{}, { approve: () => false }, /among the options/],
    ].map(([options, config, words]) => [[options, config].flatMap(Object.keys)[0], options, config, words]),
  )("a wrong %s is refused before anything is sent", async (_name, options, config, words) => {
    const { error, fake } = await go([], options, config);
    expect([error.code, error.message, fake.requests]).toEqual(["invalid_options", expect.stringMatching(words), []]);
  });
});

test("withRetry tries again after a failure that the model itself does not retry", async () => {
  const { model } = await serve([{ status: 503, error: "busy" }, "done"], { maxRetries: 0 });
  const graph = createGraph({ model: model.withRetry({ stopAfterAttempt: 2 }), tools: [add] });
  expect((await graph.invoke({ messages: "Go." })).messages.at(-1).text).toBe("done");
});
