import { ToolMessage } from "@langchain/core/messages";
import { RunnableLambda } from "@langchain/core/runnables";
import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import { MODES, calls, play, toolOf } from "../helpers.js";

const circular = { name: "loop" };
circular.self = circular;

describe.each(MODES)("the tool (%s)", (_, run, streamed) => {
  async function resultsOf(tools, options) {
    const script = [calls(...tools.map(({ name }) => [name])), "done"];
    const { answer, results, fake } = await play(run, streamed, script, { tools, ...options });
    expect(answer).toBe("done");
    expect(fake.requests[1].messages.slice(2).map(({ content }) => content)).toEqual(
      results.map(({ content }) => content),
    );
    return results;
  }
  const resultOf = async (body, fields, options) => (await resultsOf([toolOf("probe", body, fields)], options))[0];

  test.each([
    [new Error("disk full"), "disk full"],
    ["just text", "just text"],
    [{ code: 7n, stack: "at x" }, '{"code":"7"}'],
    [undefined, "undefined"],
    [null, "null"],
    [new Error("Free:\n  at 10:30:00"), "Free:\n  at 10:30:00"],
    [new Response("", { status: 503 }), "HTTP 503"],
    [new TypeError(), "TypeError"],
    [new Error("fetch failed", { cause: new Error("refused") }), "fetch failed: refused"],
    [new AggregateError([new Error("one"), new Error("two")]), "one: two"],
    [new Error("boom\n    at run (/home/me/app.js:1:2)"), "boom"],
    [new DOMException("its own timeout", "AbortError"), "its own timeout"],
  ])("a throw is an error result with the reason: %#", async (thrown, reason) => {
    expect(await resultOf(() => Promise.reject(thrown))).toMatchObject({
      status: "error",
      content: `Error: ${reason}`,
    });
  });

  test.each([
    [[{ type: "fruit", n: 2 }], '[{"type":"fruit","n":2}]'],
    [[{ type: "text", text: "a", n: 2 }], '[{"type":"text","text":"a","n":2}]'],
    [
      [
        { type: "text", text: "a" },
        { type: "text", text: "b" },
      ],
      "a\nb",
    ],
    [{ n: 61n }, '{"n":"61"}'],
    [2n ** 70n, "1180591620717411303424"],
    [[], "[]"],
    ["", ""],
    [undefined, "(no output)"],
    [null, "null"],
    [false, "false"],
    [{ x: NaN, y: -Infinity }, '{"x":"NaN","y":"-Infinity"}'],
    [new Map([["a", new Set([1])]]), '[["a",[1]]]'],
    [{ on: new Date(0), never: new Date(NaN) }, '{"on":"1970-01-01T00:00:00.000Z","never":"Invalid Date"}'],
    [{ failed: new RangeError("far") }, '{"failed":"RangeError: far"}'],
  ])("a value becomes text that holds it: %#", async (value, content) => {
    expect(await resultOf(() => value)).toMatchObject({ status: "success", content });
  });

  test.each([
    [circular],
    [() => 1],
    [Symbol("s")],
    [{ later: Promise.resolve(1) }],
    [new Response("x")],
    [new WeakMap()],
    [new ArrayBuffer(4)],
  ])("a value with no honest text is an error result: %#", async (value) => {
    expect(await resultOf(() => value)).toMatchObject({
      status: "error",
      content: expect.stringContaining("The tool ran"),
    });
  });

  test("5 MB is cut and marked, and the whole is the artifact", async () => {
    const whole = "😀".repeat(2_500_000);
    const { content, artifact } = await resultOf(() => whole);
    expect(content.length).toBeLessThanOrEqual(100_000);
    expect(content).toMatch(/😀\n\[cut: the whole result has 5000000 characters\]$/);
    expect(artifact === whole).toBe(true);
  });

  test("the limit is an option, holds for errors too, and keeps the tool's own artifact", async () => {
    const long = "x".repeat(500);
    const pair = toolOf("pair", () => [long, { rows: 3 }], { responseFormat: "content_and_artifact" });
    const results = await resultsOf([pair, toolOf("fails", () => Promise.reject(new Error(long)))], {
      maxResultLength: 200,
    });
    expect(results.map(({ content }) => content.length)).toEqual([200, 200]);
    expect(results[0].artifact).toEqual({ content: long, artifact: { rows: 3 } });
  });

  test("half an emoji becomes well-formed text", async () => {
    expect((await resultOf(() => "a😀".slice(0, 2))).content).toBe("a\ufffd");
  });

  test("a tool that never returns times out with an unknown outcome, and its signal is aborted", async () => {
    let signal;
    const result = await resultOf(
      (_args, config) => new Promise(() => (signal = config.signal)),
      {},
      { toolTimeout: 50 },
    );
    expect(result).toMatchObject({ status: "error", content: "Error: No result after 50 ms. The outcome is unknown." });
    expect(signal.aborted).toBe(true);
  });

  test("load sees what a slow save stored", async () => {
    let stored = "nothing";
    const save = toolOf("save", () => sleep(20).then(() => (stored = "note")));
    expect((await resultsOf([save, toolOf("load", () => stored, { readOnly: true })]))[1].content).toBe("note");
  });

  test("neighbouring read-only calls run together, and their results keep the model's order", async () => {
    let release;
    const gate = new Promise((resolve) => (release = resolve));
    const tools = [
      toolOf("waits", () => gate, { readOnly: true }),
      toolOf("opens", () => (release("first"), "second"), { readOnly: true }),
    ];
    expect(await resultsOf(tools)).toMatchObject([{ content: "first" }, { content: "second" }]);
  });

  test("a tool gets its call's id, and its artifact is kept", async () => {
    const result = await resultOf((_args, config) => [config.toolCall.id, { rows: 3 }], {
      responseFormat: "content_and_artifact",
    });
    expect(result).toMatchObject({ content: result.tool_call_id, artifact: { rows: 3 } });
  });

  test("a ToolMessage of the tool's own keeps its status and gets the right id", async () => {
    const result = await resultOf(() => new ToolMessage({ content: "no", status: "error", tool_call_id: "wrong" }));
    expect(result).toMatchObject({ content: "no", status: "error", tool_call_id: "call_1_0" });
  });

  test("streaming tools and runnables work as tools", async () => {
    const streaming = toolOf("streaming", async function* () {
      yield "half way";
      return { n: 1n };
    });
    const runnable = RunnableLambda.from(() => ({ n: 2n })).asTool({ name: "runnable", schema: z.object({}) });
    expect(await resultsOf([streaming, runnable])).toMatchObject([{ content: '{"n":"1"}' }, { content: '{"n":"2"}' }]);
  });

  test("a tool that changes its arguments leaves the history alone", async () => {
    const tools = [toolOf("sort", ({ list }) => list.sort())];
    const { messages } = await play(run, streamed, [calls(["sort", { list: [2, 1] }]), "done"], { tools });
    expect(messages[1].tool_calls[0].args).toEqual({ list: [2, 1] });
  });
});
