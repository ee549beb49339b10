import { ToolMessage } from "@langchain/core/messages";
import { RunnableLambda } from "@langchain/core/runnables";
import { StructuredTool } from "@langchain/core/tools";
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

  test.each(
    [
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
    ].map(([thrown, reason]) => [reason, thrown]),
  )("a throw is an error result with the reason %j", async (reason, thrown) => {
    expect(await resultOf(() => Promise.reject(thrown))).toMatchObject({
      status: "error",
      content: `Error: ${reason}`,
    });
  });

  test.each(
    [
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
    ].map(([value, content]) => [content, value]),
  )("a value becomes the text %j", async (content, value) => {
    expect(await resultOf(() => value)).toMatchObject({ status: "success", content });
  });

  test.each([
    ["a cycle", circular],
    ["a function", () => 1],
    ["a symbol", Symbol("s")],
    ["a promise inside", { later: Promise.resolve(1) }],
    ["a Response", new Response("x")],
    ["a WeakMap", new WeakMap()],
    ["an ArrayBuffer", new ArrayBuffer(4)],
  ])("%s has no honest text, and is an error result", async (_kind, value) => {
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

  describe("after a call with effects has timed out", () => {
    async function setTwice(slow, script = [calls(["set", { to: "old" }], ["read"], ["set", { to: "new" }])]) {
      const landed = [];
      const set = toolOf("set", async ({ to }, { signal }) => (to === "old" && (await slow(signal)), landed.push(to)));
      const tools = [set, toolOf("read", () => "read", { readOnly: true })];
      return { landed, tools, ...(await play(run, streamed, [...script, "done"], { tools, toolTimeout: 100 })) };
    }
    const whenAborted = (signal) => new Promise((resolve) => signal.addEventListener("abort", resolve));

    test("the next one waits until it has ended", async () => {
      const { landed } = await setTwice((signal) => whenAborted(signal).then(() => sleep(20)));
      expect(landed).toEqual(["old", "new"]);
    });

    test("the next one runs if it obeyed its signal", async () => {
      expect((await setTwice((signal) => sleep(60_000, undefined, { signal }))).landed).toEqual(["new"]);
    });

    test("while it runs on, later ones of that run are refused; reads go on, and so does a later run", async () => {
      const { landed, results, messages, tools } = await setTwice(() => new Promise(() => {}));
      const refusal = "Error: The call was not run: an earlier call to set may still be running.";
      expect(results.slice(1).map(({ content }) => content)).toEqual(["read", refusal]);
      const again = (messages) =>
        play(run, streamed, [calls(["set", { to: "new" }]), "done"], { tools, messages, toolTimeout: 20 });
      const saved = JSON.parse(JSON.stringify(messages));
      await again([...saved, "Again."]);
      expect(landed).toEqual(["new"]);
    });

    test("a tool whose func is wrapped for logging still lands before the next call", async () => {
      const landed = [];
      const set = toolOf("set", async ({ to }, { signal }) => {
        if (to === "old") await whenAborted(signal).then(() => sleep(20));
        landed.push(to);
      });
      const { func } = set;
      set.func = async (...given) => (await sleep(1), func(...given));
      const script = [calls(["set", { to: "old" }], ["set", { to: "new" }]), "done"];
      await play(run, streamed, script, { tools: [set], toolTimeout: 150 });
      expect(landed).toEqual(["old", "new"]);
    });

    test.each([
      ["func", (set, func) => (set.func = (args, manager, config) => func(args, manager, { ...config }))],
      ["invoke", (set) => (set.invoke = (...given) => Object.getPrototypeOf(set).invoke.apply(set, given))],
    ])("when a wrapped %s hides the function's end, later calls with effects are refused", async (_part, wrap) => {
      const landed = [];
      const set = toolOf("set", ({ to }) => (to === "old" ? new Promise(() => {}) : landed.push(to)));
      wrap(set, set.func);
      const script = [calls(["set", { to: "old" }], ["set", { to: "new" }]), "done"];
      const { results } = await play(run, streamed, script, { tools: [set], toolTimeout: 50 });
      expect([results[1].text, landed]).toEqual([expect.stringContaining("may still be running"), []]);
    });
  });

  test("a subclass may use private fields, and its own invoke is not bypassed", async () => {
    class Counter extends StructuredTool {
      #count = 0n;
      #schema = z.object({});
      name = "counter";
      description = "";
      get schema() {
        return this.#schema;
      }
      _call = async () => ++this.#count;
    }
    class Locked extends Counter {
      #isOpen = false;
      name = "locked";
      invoke(...given) {
        return this.#isOpen ? super.invoke(...given) : Promise.reject(new Error("locked"));
      }
    }
    expect(await resultsOf([new Counter(), new Locked()])).toMatchObject([
      { content: "1" },
      { content: "Error: locked" },
    ]);
  });

  test("metadata on a ToolMessage of the tool's own is kept", async () => {
    const fields = { content: "ok", metadata: { source: "db" }, response_metadata: { ms: 3 } };
    expect(await resultOf(() => new ToolMessage({ ...fields, tool_call_id: "x" }))).toMatchObject(fields);
  });

  describe("an image or a file in a result", () => {
    const caption = { type: "text", text: "A chart." };
    const image = { type: "image_url", image_url: { url: "data:image/png;base64,QUJD" } };
    async function sent(value, fields) {
      const { fake, results } = await play(run, streamed, [calls(["draw"]), "done"], {
        tools: [toolOf("draw", () => value)],
        fields,
      });
      fake.assertDone();
      return { content: fake.requests[1].messages[2].content, artifact: results[0].artifact };
    }

    test.each([
      ["the API's image", image, image],
      ["LangChain's image", { type: "image", data: "QUJD", mimeType: "image/png" }, image],
      ["an image as bytes", { type: "image", data: new TextEncoder().encode("ABC"), mimeType: "image/png" }, image],
      ["a stored file", { type: "file", fileId: "file-1" }, { type: "file", file_id: "file-1" }],
    ])("reaches the model: %s", async (_kind, block, part) => {
      expect((await sent([caption, block])).content).toEqual([caption, part]);
      expect((await sent(block)).content).toEqual([part]);
    });

    test("is only named for a model that cannot see it", async () => {
      const { content } = await sent([caption, image], { model: "deepseek-v4-pro" });
      expect(JSON.stringify(content)).toMatch(/A chart\..*image/);
      expect(JSON.stringify(content)).not.toContain("QUJD");
    });

    test("a sound is named and kept in the artifact, and a list of files is data", async () => {
      const sound = [{ type: "audio", data: "QUJD", mimeType: "audio/wav" }];
      expect(await sent(sound)).toEqual({ content: "[audio not shown]", artifact: sound });
      const listing = [
        { type: "file", name: "a.txt", url: "/a.txt" },
        { type: "image", url: "/b.png", width: 3 },
      ];
      expect(JSON.parse((await sent(listing)).content)).toEqual(listing);
    });
  });
});
