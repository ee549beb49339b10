import { SafeChatDeepSeek } from "deepseek-tool-loop";
import { startFakeDeepSeek } from "deepseek-tool-loop/testing";
import { serve } from "../../helpers.js";
import { asks, result, user } from "../../histories.js";

const tools = [{ type: "function", function: { name: "add" } }];
const image = { type: "image_url", image_url: { url: "https://example.com/a.png" } };
const reader = { type: "deepseek_read_url" };
const reminder = { role: "latest_reminder", content: "2027-01-02,Saturday,,Web,English" };
const post = (fetch, url, fields) =>
  fetch(`${url}/chat/completions`, {
    method: "POST",
    body: JSON.stringify({ model: "deepseek-flash", messages: [user()], ...fields }),
  });

test.each([
  ["deepseek-v4-flash", { model: "deepseek-v4-flash" }],
  ["server tools", { tools: [reader, { type: "deepseek_web_search" }] }],
  ["a reminder", { messages: [reminder, user()] }],
  ["an image and a file", { messages: [user([image, { type: "file", file_id: "file-api-1" }])] }],
  ["an image in a result", { messages: [user(), asks("a"), result("a", [image])] }],
  ["a forced tool with the effort none", { tools, tool_choice: "required", reasoning_effort: "none" }],
])("it accepts %s", async (_, fields) => {
  const { fake } = await serve(["ok"]);
  expect((await post(fetch, fake.url, fields)).status).toBe(200);
});

describe("in the process", () => {
  const start = async (script) => {
    const fake = await startFakeDeepSeek({ script, inProcess: true });
    return { fake, model: new SafeChatDeepSeek({ ...fake.settings, maxRetries: 0 }) };
  };

  test("it is a function from a Request to a Response", async () => {
    const { fake } = await start(["ok"]);
    const response = await post((...args) => fake.fetch(new Request(...args)), fake.url);
    expect((await response.json()).choices[0].message.content).toBe("ok");
  });

  test("a dropped connection, a hang and close() end a request as over a socket", async () => {
    const { fake, model } = await start([
      { text: "half", disconnect: true },
      { hang: true },
      () => (void fake.close(), { hang: true }),
    ]);
    await expect(model.invoke("Hi")).rejects.toMatchObject({ code: "network" });
    await expect(model.invoke("Hi", { options: { timeout: 30 } })).rejects.toMatchObject({ code: "timeout" });
    await expect(model.invoke("Hi")).rejects.toThrow("closed");
  });
});

test.each([
  [
    "missing reasoning",
    { tools, messages: [user(), { role: "assistant", content: "Hi" }, user()] },
    "The `reasoning_content` in the thinking mode must be passed back to the API.",
  ],
  [
    "a result with no call",
    { messages: [result("a")] },
    "Messages with role 'tool' must be a response to a preceding message with 'tool_calls'",
  ],
  [
    "a call with no result",
    { messages: [user(), asks("a")] },
    "(insufficient tool messages following tool_calls message)",
  ],
  [
    "a second result",
    { messages: [user(), asks("a"), result("a"), result("a")] },
    "Duplicate value for 'tool_call_id' of a in message[3]",
  ],
  [
    "a forced tool while thinking",
    { tools, tool_choice: "required" },
    "Thinking mode does not support this tool_choice",
  ],
  [
    "an unknown model",
    { model: "deepseek-reasoner" },
    "The supported API model names are deepseek-flash, deepseek-v4-pro, but you passed deepseek-reasoner.",
  ],
  ["stream_options with no stream", { stream_options: {} }, "stream_options"],
  ["a repeated tool name", { tools: [...tools, ...tools] }, "Two tools"],
  ["a dot in a tool's name", { tools: [{ type: "function", function: { name: "a.b" } }] }, "not allowed"],
  [
    "a schema with no root type",
    { tools: [{ type: "function", function: { name: "a", parameters: {} } }] },
    '"object"',
  ],
  ["json_schema", { response_format: { type: "json_schema" } }, "This response_format type is unavailable now"],
  ["too many output tokens", { max_tokens: 393_217 }, "max_tokens"],
  ["a temperature above 2", { temperature: 2.1 }, "temperature"],
  ["17 stop sequences", { stop: Array(17).fill("x") }, "16"],
  ["audio", { messages: [user([{ type: "input_audio", input_audio: { data: "AA==" } }])] }, "input_audio"],
  ["a file with two sources", { messages: [user([{ type: "file", file_id: "a", file_data: "b" }])] }, "file"],
  ["an image for deepseek-v4-pro", { model: "deepseek-v4-pro", messages: [user([image])] }, "only text"],
  ["a server tool for deepseek-v4-pro", { model: "deepseek-v4-pro", tools: [reader] }, "no server tools"],
  ["a reminder at the end", { messages: [user(), reminder] }, "directly before a user message"],
  [
    "a forced tool when the switch overrides the effort",
    { tools, tool_choice: "required", thinking: { type: "enabled" }, reasoning_effort: "none" },
    "Thinking mode",
  ],
])("it refuses %s in DeepSeek's words and format", async (_, fields, words) => {
  const { fake } = await serve();
  const response = await post(fetch, fake.url, fields);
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

test.each([
  ["a status alone is that error", { status: 500 }, { code: "server_error", status: 500 }],
  [
    "a call's unknown key is refused",
    { calls: [{ name: "add", arguments: {} }] },
    { message: expect.stringContaining('no field "arguments"') },
  ],
  ["null is refused", null, { message: expect.stringContaining("A step cannot be null") }],
])("in a step, %s", async (_, step, expected) => {
  const { model } = await serve([step], { maxRetries: 0 });
  await expect(model.invoke("Hi")).rejects.toMatchObject(expected);
});

test("options that are no object are refused", () =>
  expect(startFakeDeepSeek(null)).rejects.toMatchObject({ code: "invalid_options" }));
