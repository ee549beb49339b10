import { AIMessage } from "@langchain/core/messages";
import { fakeModel } from "@langchain/core/testing";
import { ChatDeepSeek } from "@langchain/deepseek";
import { add } from "deepseek-tool-loop";
import { z } from "zod";
import { LOOPS, calls, play, serve, spyTool, toolOf } from "../helpers.js";

describe.each(LOOPS)("%s", (_, run) => {
  test("onEvent gets tokens, messages, and a retry before any text comes again", async () => {
    const { events } = await play(run, true, [
      calls(["add", { a: 1, b: 2 }]),
      { text: "It is wrong", disconnect: true },
      { reasoning: "So.", text: "It is 3" },
    ]);
    const seen = events
      .filter(({ type }) => type !== "arguments")
      .map((event) => event.text ?? event.message?.type ?? event.type);
    expect(seen).toEqual(["ai", "call", "tool", "It i", "s wr", "ong", "retry", "So.", "It i", "s 3", "ai"]);
  });

  test("a token reaches onEvent before its reply ends", async () => {
    const controller = new AbortController();
    const { error } = await play(run, true, [{ text: "x".repeat(4000), pace: 100 }], {
      signal: controller.signal,
      onEvent: () => controller.abort(),
    });
    expect(error.code).toBe("aborted");
  });

  test("usage is the sum of the run's replies, and absent when the server gives none", async () => {
    const usage = { prompt_tokens: 10, completion_tokens: 5, total_tokens: 15, prompt_cache_hit_tokens: 4 };
    const counted = await play(run, false, [
      { ...calls(["add", { a: 1, b: 2 }]), usage },
      { text: "3", usage },
    ]);
    expect(counted.usage).toMatchObject({
      input_tokens: 20,
      output_tokens: 10,
      total_tokens: 30,
      input_token_details: { cache_read: 8 },
    });
    expect((await play(run, false, ["3"], { messages: [...counted.messages, "Again?"] })).usage).toBeUndefined();
  });

  test("approve is asked about every call with effects before any call runs", async () => {
    const log = [];
    const tools = [
      toolOf("read", () => log.push("read"), { readOnly: true }),
      toolOf("write", ({ n }) => log.push(`write ${n}`)),
    ];
    const approve = async ({ args }) => (log.push(`ask ${args.n}`), [true, false, "no"][args.n]);
    const script = [calls(["read"], ["write", { n: 0 }], ["WRITE", { n: 1 }], ["write", { n: 2 }]), "done"];
    const { results } = await play(run, false, script, { tools, approve });
    expect(log).toEqual(["ask 0", "ask 1", "ask 2", "read", "write 0"]);
    expect(results.map(({ status }) => status)).toEqual(["success", "success", "error", "error"]);
  });

  test.each(["approve", "onEvent"])("when %s throws, no call runs and the history is closed", async (name) => {
    const { spy, runs } = spyTool();
    const fail = ({ type }) => {
      if (type !== "arguments") throw new Error("oops");
    };
    const { error } = await play(run, false, [calls(["spy"])], { tools: [spy], [name]: fail });
    expect([error.code, error.message, runs]).toEqual(["callback_failed", `${name} threw: oops`, []]);
    expect(error.messages).toHaveLength(3);
  });

  test("an onEvent that throws at the very end is not swallowed", async () => {
    const onEvent = ({ message }) => message?.noSuchMethod();
    expect((await play(run, true, ["done"], { onEvent })).error).toMatchObject({
      code: "callback_failed",
      messages: { length: 2 },
    });
  });

  test("approve cannot change a call", async () => {
    const { spy, runs } = spyTool();
    await play(run, false, [calls(["spy", { n: 1 }]), "done"], { tools: [spy], approve: ({ args }) => ++args.n > 0 });
    expect(runs).toEqual([{ n: 1 }]);
  });

  test("an abort does not wait for approve", async () => {
    const controller = new AbortController();
    const { spy, runs } = spyTool();
    const approve = () => new Promise(() => controller.abort());
    const { error } = await play(run, false, [calls(["spy"], ["spy"])], {
      tools: [spy],
      approve,
      signal: controller.signal,
    });
    expect([error.code, runs]).toEqual(["aborted", []]);
  });

  test.each([{ maxRounds: -1 }, { maxRounds: NaN }, { toolTimeout: "5" }, { messages: undefined }, { model: {} }])(
    "%j is refused",
    async (options) => {
      expect((await play(run, false, [], options)).error.code).toBe("invalid_options");
    },
  );

  test("a tool of one string works, and a schema that JSON cannot describe is refused", async () => {
    const tools = [toolOf("shout", (text) => text.toUpperCase(), { schema: z.string() })];
    expect((await play(run, false, [calls(["shout", { input: "hi" }]), "done"], { tools })).results[0].content).toBe(
      "HI",
    );
    const dated = toolOf("dated", () => "", { schema: z.object({ on: z.date() }) });
    expect((await play(run, false, [], { tools: [dated] })).error.code).toBe("invalid_tools");
  });

  test("any chat model works, and its ids are fixed too", async () => {
    const ask = () =>
      new AIMessage({ id: "same", content: "", tool_calls: [{ id: "x", name: "add", args: { a: 1, b: 2 } }] });
    const model = fakeModel()
      .respond(ask())
      .respond(ask())
      .respond(new AIMessage({ id: "same", content: "done" }));
    const { messages } = await run({ model, tools: [add], messages: "Go." });
    expect(messages).toHaveLength(6);
    expect(messages).toBeValidHistory();
  });

  test("another model streams to onEvent, and its cut call does not run", async () => {
    const { fake } = await serve([{ text: "Wait", calls: [{ name: "spy", args: '{"b":12' }], finishReason: "length" }]);
    const { spy, runs } = spyTool();
    const events = [];
    const running = run({
      model: new ChatDeepSeek(fake.settings),
      tools: [spy],
      messages: "Go.",
      onEvent: (event) => events.push(event),
    });
    await expect(running).rejects.toThrow("cut at the token limit");
    expect([events.filter(({ type }) => type !== "arguments"), runs]).toEqual([[{ type: "text", text: "Wait" }], []]);
  });
});
