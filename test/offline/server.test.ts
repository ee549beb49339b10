import { SafeChatDeepSeek, add, multiply, runGraph, runManual } from "deepseek-tool-loop";
import { startFakeDeepSeek } from "deepseek-tool-loop/testing";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { QUESTION, calls, serve, toolOf } from "../helpers.js";
import { asks, result, user } from "../histories.js";
import { folderWith } from "../processes.js";

const tools = [{ type: "function", function: { name: "add" } }];

test.each([
  [
    { tools, messages: [user(), { role: "assistant", content: "Hi" }, user()] },
    "The `reasoning_content` in the thinking mode must be passed back to the API.",
  ],
  [
    { messages: [result("a")] },
    "Messages with role 'tool' must be a response to a preceding message with 'tool_calls'",
  ],
  [{ messages: [user(), asks("a")] }, "(insufficient tool messages following tool_calls message)"],
  [
    { messages: [user(), asks("a"), result("a"), result("a")] },
    "Duplicate value for 'tool_call_id' of a in message[3]",
  ],
  [{ tools, tool_choice: "required" }, "Thinking mode does not support this tool_choice"],
  [
    { model: "deepseek-reasoner" },
    "The supported API model names are deepseek-flash, deepseek-v4-pro, but you passed deepseek-reasoner.",
  ],
  [{ stream_options: {} }, "stream_options"],
  [{ tools: [...tools, ...tools] }, "Two tools"],
])("it refuses in DeepSeek's words and format: %#", async (fields, words) => {
  const { fake } = await serve();
  const body = JSON.stringify({ model: "deepseek-flash", messages: [user()], ...fields });
  const response = await fetch(`${fake.url}/chat/completions`, { method: "POST", body });
  expect([response.status, await response.json()]).toEqual([
    400,
    {
      error: {
        message: expect.stringContaining(words),
        type: "invalid_request_error",
        param: null,
        code: "invalid_request_error",
      },
    },
  ]);
  expect(() => fake.assertDone()).toThrow(words);
});

test("assertDone fails on a script that is too long or too short", async () => {
  const { fake, model } = await serve(["one"]);
  expect(() => fake.assertDone()).toThrow("not asked for");
  await model.invoke("Hi");
  fake.assertDone();
  await expect(model.invoke("Hi")).rejects.toThrow("all are used");
  expect(() => fake.assertDone()).toThrow("all are used");
});

test("a mistyped step is refused", async () => {
  const { model } = await serve([{ call: [] }, "ok"]);
  await expect(model.invoke("Hi")).rejects.toThrow('no field "call"');
});

describe("record and replay", () => {
  async function through(options, run = runManual, extra = {}) {
    const fake = await startFakeDeepSeek(options);
    const model = new SafeChatDeepSeek({ ...fake.settings, retryDelay: 0 });
    return run({ model, tools: [multiply, add], messages: QUESTION, ...extra }).finally(() => fake.close());
  }
  const record = async (file, script, extra) =>
    through(
      { record: file, upstream: { baseURL: (await serve(script)).fake.url, apiKey: "sk-very-secret" } },
      runManual,
      extra,
    );

  test("a recording holds no key, and replays on the other loop, streamed", async () => {
    const file = join(folderWith(), "new/talk.json");
    const recorded = await record(file, [
      { status: 503, error: "sk-very-secret is busy" },
      calls(["add", { a: 1, b: 2 }, "x"], ["add", "{", "x"]),
      "3",
    ]);
    expect(readFileSync(file, "utf8")).not.toContain("very-secret");
    expect((await through({ replay: file }, runGraph, { onEvent() {} })).messages).toBeSameConversation(
      recorded.messages,
    );
  });

  test("a broken tool fails with a diff", async () => {
    const file = join(folderWith(), "talk.json");
    await record(file, undefined, { tools: [toolOf("multiply", () => 6), add] });
    const replaying = through({ replay: file }, runManual, { tools: [toolOf("multiply", () => 5), add] });
    await expect(replaying).rejects.toThrow('at messages[2].content:\n- recorded: "6"\n+ received: "5"');
  });

  test("an interrupted recording leaves the earlier file alone", async () => {
    const file = join(folderWith({ "talk.json": "earlier" }), "talk.json");
    await expect(record(file, undefined, { maxRounds: 0 })).rejects.toMatchObject({ code: "max_rounds" });
    expect([readFileSync(file, "utf8"), existsSync(`${file}.partial`)]).toEqual(["earlier", true]);
  });

  test("a file of version 1 replays", async () => {
    const echo = toolOf("echo", ({ text }) => text, { schema: { type: "object" } });
    const { answer } = await through({ replay: "test/fixtures/saved/recording-v1.json" }, runManual, {
      tools: [echo],
      messages: "Echo 你好.",
    });
    expect(answer).toBe("It said 你好.");
  });

  test.each([
    ["{", "not valid JSON"],
    ['{"format":"deepseek-tool-loop recording","version":2}', "version 2"],
    ['{"format":"deepseek-tool-loop recording","version":1,"exchanges":[{}]}', "lacks"],
  ])("a bad file is refused with the cause: %s", async (content, cause) => {
    await expect(startFakeDeepSeek({ replay: join(folderWith({ file: content }), "file") })).rejects.toThrow(cause);
  });
});
