import { jest } from "@jest/globals";
import { tool } from "@langchain/core/tools";
import { add, multiply } from "deepseek-tool-loop";
import { DONE, LOOPS, MODES, calls, event, play, serve, spyTool, toolOf } from "../helpers.js";

describe.each(MODES)("the model's call (%s)", (_, run, streamed) => {
  /** Every script here ends in an answer, and the server refuses nothing on the way. */
  async function finish(script, options) {
    const outcome = await play(run, streamed, [...script, "done"], options);
    expect(outcome.answer).toBe("done");
    outcome.fake.assertDone();
    return outcome;
  }

  test.each([
    '{"a":7,"b":}',
    '{"a":3,"b":12',
    '{"a":7,"b":6,}',
    "{'a':7}",
    '{"a":1}{"a":2}',
    '```json\n{"a":1}\n```',
    '{"a":NaN}',
    '{"a":1,"a":2}',
    "[7,6]",
    "null",
    "7",
    '"{\\"a\\":1}"',
    `${'{"a":'.repeat(101)}1${"}".repeat(101)}`,
  ])("unusable arguments are quoted in an error result, and never run: %.30s", async (args) => {
    const { spy, runs } = spyTool();
    const { results, fake } = await finish([calls(["spy", args])], { tools: [spy] });
    expect(runs).toEqual([]);
    expect(results).toMatchObject([{ status: "error", content: expect.stringContaining(args) }]);
    const isWellFormed = /^{"a":(1,|{)/.test(args);
    expect(fake.requests[1].messages[1].tool_calls[0].function.arguments).toBe(isWellFormed ? args : "{}");
  });

  test("valid calls run beside an unusable one, in the model's order", async () => {
    const { results, fake } = await finish([
      calls(["add", { a: 1, b: 2 }], ["add", '{"a":7,"b":}'], ["multiply", { a: 7, b: 6 }]),
    ]);
    expect(results).toMatchObject([{ content: "3" }, { status: "error" }, { content: "42" }]);
    expect(fake.requests[1].messages[1].tool_calls.map(({ id }) => id)).toEqual(
      results.map((each) => each.tool_call_id),
    );
  });

  test("empty arguments are read as {}, then validated", async () => {
    const { spy, runs } = spyTool();
    const { results } = await finish([calls(["spy", ""], ["spy", " \n"], ["add", ""])], { tools: [spy, add] });
    expect(runs).toEqual([{}, {}]);
    expect(results[2]).toMatchObject({ status: "error", content: expect.stringContaining("at a") });
  });

  test("a wrong type is not coerced, and the result names the field and no file", async () => {
    const schema = { type: "object", properties: { size: { type: "number" } } };
    const tools = [multiply, tool(() => "ran", { name: "json", description: "", schema })];
    const { results } = await finish([calls(["multiply", { a: "7", b: "6" }], ["json", { size: "7" }])], { tools });
    expect(results[0].content).toMatch(/expected number, received string\s+→ at a/);
    expect(results[1].content).toMatch(/^Error: [^]*size/);
    expect(results.map((each) => each.content).join()).not.toMatch(/node_modules|\.[jt]s:\d/);
  });

  test.each([
    "9007199254740993",
    "-9007199254740993",
    '[{"n":9007199254740993.0}]',
    "9.007199254740993e15",
    "1e400",
    "1e-400",
    "0.12345678901234567890123",
  ])("a number is never handed over rounded: %s", async (number) => {
    const { spy, runs } = spyTool();
    const { results } = await finish([calls(["spy", `{"a":${number},"b":2}`])], { tools: [spy] });
    expect(runs).toEqual([]);
    expect(results[0].content).toContain("cannot be passed on exactly");
  });

  test.each(["123456789012345678901234", "1e400"])(
    "nor is %s, when the arguments come as an object",
    async (number) => {
      const { spy, runs } = spyTool();
      const body = event(
        { tool_calls: [{ id: "a", function: { name: "spy", arguments: { n: "N" } } }] },
        "stop",
      ).replace('"N"', number);
      const { results } = await finish([{ body }], { tools: [spy] });
      expect([runs, results[0].content]).toEqual([
        [],
        expect.stringContaining(`${number} cannot be passed on exactly`),
      ]);
    },
  );

  test("arguments that look like a call arrive as they are", async () => {
    const { spy, runs } = spyTool();
    const args = { type: "tool_call", id: "k", args: { z: 1 } };
    const { results } = await finish([calls(["spy", args, "mine"])], { tools: [spy] });
    expect([runs, results[0].tool_call_id]).toEqual([[args], "mine"]);
  });

  test("a large product is exact", async () => {
    const { results } = await finish([calls(["multiply", { a: 123456789, b: 987654321 }])]);
    expect(results[0].content).toBe("121932631112635269");
  });

  test.each(["times", "constructor", "__proto__", "refuse call", ""])(
    "an unknown tool gets the list of tools: %j",
    async (name) => {
      const { results } = await finish([calls([name, { a: 7, b: 6 }])]);
      expect(results).toMatchObject([{ status: "error", content: expect.stringContaining("multiply, add") }]);
    },
  );

  test("the exact name comes first, then a unique match in another case", async () => {
    const tools = [multiply, toolOf("getTime", () => "camel"), toolOf("gettime", () => "lower")];
    const { results } = await finish([calls(["Multiply", { a: 7, b: 6 }], ["getTime"], ["gettime"], ["GETTIME"])], {
      tools,
    });
    expect(results).toMatchObject([{ content: "42" }, { content: "camel" }, { content: "lower" }, { status: "error" }]);
  });

  test("a repeated or blank id is replaced, and good ids stay", async () => {
    const sum = (a, id) => ["add", { a, b: 0 }, id];
    const { results } = await finish([
      calls(sum(1, "x"), sum(2, "x"), sum(3, ""), sum(4, "call_renamed_2")),
      calls(sum(5, "x"), sum(6, "y")),
    ]);
    const ids = results.map((each) => each.tool_call_id);
    expect(results.map((each) => each.content)).toEqual(["1", "2", "3", "4", "5", "6"]);
    expect(new Set(ids).size).toBe(6);
    expect([ids[0], ids[3], ids[5]]).toEqual(["x", "call_renamed_2", "y"]);
  });

  test("no message is lost when every completion has the same id", async () => {
    const ask = (id) => ({
      body:
        event({ tool_calls: [{ index: 0, id, function: { name: "add", arguments: '{"a":1,"b":2}' } }] }, "tool_calls") +
        DONE,
    });
    const { messages } = await finish([ask("one"), ask("two")]);
    expect(messages.map((message) => message.type)).toEqual(["human", "ai", "tool", "ai", "tool", "ai"]);
  });
});

test.each(LOOPS)("%s: if a callback throws after a tool ran, the model is told that it ran", async (_, run) => {
  const { model } = await serve([calls(["refund"]), "done"]);
  const failing = { raiseError: true, awaitHandlers: true, handleToolEnd: () => Promise.reject(new Error("No log.")) };
  const tools = [toolOf("refund", () => "receipt 7")];
  const logging = jest.spyOn(console, "error").mockImplementation(() => {});
  const { messages } = await run({ model, tools, messages: "Go." }, { callbacks: [failing] });
  logging.mockRestore();
  expect(messages[2]).toMatchObject({
    content: "Error: The tool ran, but its result is not shown, because a callback threw: No log.",
    artifact: "receipt 7",
  });
});
