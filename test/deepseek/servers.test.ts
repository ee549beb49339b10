// DeepSeek's own rules, and the habits of the other servers that host its models.
import { InMemoryCache } from "@langchain/core/caches";
import { HumanMessage, SystemMessage } from "@langchain/core/messages";
import { ChatDeepSeek } from "@langchain/deepseek";
import { SafeChatDeepSeek, add, checkMessages, repairMessages, runManual } from "deepseek-tool-loop";
import { startFakeDeepSeek } from "deepseek-tool-loop/testing";
import { z } from "zod";
import { LOOPS, calls, event, play, serve, toolOf } from "../helpers.js";

const CALL = { index: 0, id: "a", function: { name: "add", arguments: '{"a":1,"b":2}' } };
const completion = (choice) => ({ body: JSON.stringify({ id: "c", choices: [choice] }) });
const PDF = { type: "file", data: "JVBERi0=", mimeType: "application/pdf" };
const PNG = { type: "image", data: "QUJD", mimeType: "image/png" };

describe("dialect", () => {
  async function sent(fields, baseURL = "http://gateway.invalid/v1", input = "Hi") {
    let body;
    const fetch = async (_url, init) => (
      (body = JSON.parse(init.body)),
      new Response(event({ content: "ok" }, "stop"))
    );
    await new SafeChatDeepSeek({ model: "r1", apiKey: "k", ...fields, configuration: { baseURL, fetch } }).invoke(
      input,
    );
    return body;
  }

  test.each([
    ["vllm", undefined, (thinking) => ({ chat_template_kwargs: { thinking } })],
    ["siliconflow", undefined, (isOn) => ({ enable_thinking: isOn })],
    [undefined, "https://api.siliconflow.cn/v1", (isOn) => ({ enable_thinking: isOn })],
    [undefined, "https://dashscope.aliyuncs.com/compatible-mode/v1", (isOn) => ({ enable_thinking: isOn })],
    [undefined, "https://openrouter.ai/api/v1", (enabled) => ({ reasoning: { enabled } })],
    ["ollama", undefined, (isOn) => ({ reasoning_effort: isOn ? "high" : "none" })],
  ])("%s at %s switches thinking in the server's own words", async (dialect, baseURL, expected) => {
    for (const thinking of [true, false])
      expect(await sent({ dialect, thinking }, baseURL)).toMatchObject(expected(thinking));
  });

  test("a colon in the model's name does not mean Ollama, and an unknown dialect is refused", async () => {
    expect(await sent({ model: "us.deepseek.r1-v1:0", thinking: true })).not.toHaveProperty("reasoning_effort");
    await expect(sent({ dialect: "olama" })).rejects.toThrow("ollama, vllm");
  });

  test("another server is sent a PDF's bytes", async () => {
    expect(
      (await sent({ dialect: "openrouter" }, undefined, [new HumanMessage({ content: [PDF] })])).messages[0].content[0],
    ).toHaveProperty("file_data");
  });
});

describe.each(LOOPS)("in the %s loop", (_, run) => {
  test.each([
    ["a PDF", PDF, "application/pdf"],
    ["an SVG", { type: "image", data: "PHN2Zz4=", mimeType: "image/svg+xml" }, "image/svg+xml"],
    [
      "an SVG in a data URL",
      { type: "image_url", image_url: { url: "data:image/svg+xml;base64,PHN2Zz4=" } },
      "image/svg+xml",
    ],
  ])("%s is refused by name in a question, and only named in a result", async (_kind, part, type) => {
    const { error } = await play(run, false, [], { messages: [new HumanMessage({ content: [part] })] });
    expect([error.code, error.message]).toEqual(["invalid_history", expect.stringContaining(type)]);
    const { fake, results } = await play(run, false, [calls(["get"]), "done"], {
      tools: [toolOf("get", () => [part])],
    });
    expect([fake.requests[1].messages[2].content, results[0].content]).toEqual([
      expect.stringContaining("not shown"),
      [part],
    ]);
  });

  test("an image in a system message is sent, and repairMessages keeps it", async () => {
    const { fake } = await play(run, false, ["done"], { system: new SystemMessage({ content: [PNG] }) });
    const { messages } = fake.requests[0];
    expect([messages[0].content[0].type, checkMessages(messages), repairMessages(messages).messages]).toEqual([
      "image_url",
      [],
      messages,
    ]);
  });

  test("stock ChatDeepSeek's 400 names SafeChatDeepSeek", async () => {
    const { fake } = await serve();
    await expect(run({ model: new ChatDeepSeek(fake.settings), tools: [add], messages: "1+2" })).rejects.toThrow(
      /reasoning_content.*SafeChatDeepSeek/s,
    );
  });

  test("the config keys mode, content and userId reach a tool", async () => {
    const { model } = await serve([calls(["get"]), "done"]);
    const get = toolOf("get", (_args, { mode, content, userId }) => `${mode} ${content} ${userId}`);
    const config = { mode: "fast", content: "tea", userId: 7 };
    expect((await run({ model, tools: [get], messages: "Go." }, config)).messages[2].text).toBe("fast tea 7");
  });
});

describe("OpenRouter", () => {
  test("a cut call is cut_reply, with no retry", async () => {
    const choice = {
      message: { tool_calls: [CALL] },
      finish_reason: "tool_calls",
      native_finish_reason: "max_output_tokens",
    };
    const { error, fake } = await play(runManual, false, () => completion(choice));
    expect([error.code, fake.requests.length]).toEqual(["cut_reply", 1]);
  });

  test("reasoning_details are sent back", async () => {
    const details = [{ type: "reasoning.encrypted", data: "x" }];
    const { fake } = await play(runManual, true, [
      { body: event({ reasoning_details: details, tool_calls: [CALL] }, "tool_calls") },
      "3",
    ]);
    expect(fake.requests[1].messages[1].reasoning_details).toEqual(details);
  });

  test("the provider's error is quoted", async () => {
    const body = JSON.stringify({
      error: { message: "Provider returned error", metadata: { raw: "prompt is too long" } },
    });
    const { error } = await play(runManual, false, [{ status: 400, body }]);
    expect([error.code, error.serverMessage]).toEqual([
      "context_overflow",
      "Provider returned error: prompt is too long",
    ]);
  });
});

test.each([
  ["add", "3"],
  ["multiply", undefined],
])("a valid call to add, beside text that holds a call to %s", async (name, result) => {
  const content = `<tool_call>{"name": "${name}", "arguments": {"a": 1, "b": 2}}</tool_call>`;
  const script = [completion({ message: { content, tool_calls: [CALL] }, finish_reason: "tool_calls" }), "done"];
  expect((await play(runManual, false, script)).results[0]?.text).toBe(result);
});

test("logprobs of the reasoning are passed on", async () => {
  const logprobs = { content: [{ token: "a" }], reasoning_content: [{ token: "b" }] };
  const { model } = await serve([{ text: "a", logprobs }]);
  expect((await model.invoke("Hi")).response_metadata.logprobs).toEqual(logprobs);
});

describe("withStructuredOutput", () => {
  const Tree = z.object({
    name: z.string().trim(),
    get children() {
      return z.array(Tree);
    },
  });

  test("takes a recursive zod schema, which still checks the reply", async () => {
    const { model } = await serve([
      calls(["extract", { name: " a ", children: [{ name: "b", children: [] }] }]),
      calls(["extract", { name: 1 }]),
    ]);
    expect(await model.withStructuredOutput(Tree).invoke("Hi")).toEqual({
      name: "a",
      children: [{ name: "b", children: [] }],
    });
    await expect(model.withStructuredOutput(Tree).invoke("Hi")).rejects.toThrow(/parse/i);
  });

  test("works with safety_check at high", async () => {
    const { model } = await serve(["Text.", calls(["extract", { n: 1 }])], {
      modelKwargs: { safety_check: { level: "high" } },
    });
    expect(await model.withStructuredOutput(z.object({ n: z.int() })).invoke("Hi")).toEqual({ n: 1 });
  });
});

test("a subclass that overrides completionWithRetry is refused, and sends nothing", async () => {
  const { fake } = await serve();
  class Double extends SafeChatDeepSeek {
    completionWithRetry() {}
  }
  await expect(new Double(fake.settings).invoke("1+2")).rejects.toThrow("completionWithRetry");
  expect(fake.requests).toEqual([]);
});

test("a reply is cached under the key that LangChain's standard test looks up", async () => {
  const cache = new InMemoryCache();
  const { model } = await serve(["Hello."], { cache });
  await model.invoke([new HumanMessage("Hi")]);
  expect(await cache.lookup("Human: Hi", model._getSerializedCacheKeyParametersForCall({}))).toMatchObject([
    { text: "Hello." },
  ]);
});

test("the results of a web search are not counted, and a page that was read is", async () => {
  const { model } = await serve();
  const count = (type) =>
    model.countTokens([
      { role: "assistant", content: "", server_tool_calls: [{ calls: [{ type, data: "x".repeat(9000) }] }] },
    ]);
  expect([count("deepseek_web_search") < 10, count("deepseek_read_url") > 2000]).toEqual([true, true]);
});

describe("the fake server", () => {
  const SEARCH = { type: "deepseek_web_search" };
  const question = { role: "user", content: "Hi" };
  const prefixed = { role: "assistant", content: "A", prefix: true };
  const strict = (properties, required = Object.keys(properties)) => ({
    type: "function",
    function: { name: "f", strict: true, parameters: { type: "object", properties, required } },
  });
  const loose = { type: "function", function: { name: "g" } };

  test.each([
    [200, "", { model: "deepseek-chat" }],
    [200, "", { model: "deepseek-v4-flash-vision-exp" }],
    [200, "", { tools: [SEARCH] }],
    [400, "", { tools: [SEARCH, SEARCH] }],
    [400, "", { tools: [SEARCH], logprobs: true }],
    [400, "", { tools: [SEARCH], response_format: { type: "json_object" } }],
    [400, "", { tools: [SEARCH], tool_choice: SEARCH, thinking: { type: "disabled" } }],
    [
      400,
      "",
      { tools: [loose], tool_choice: "required", thinking: { type: "disabled" }, safety_check: { level: "high" } },
    ],
    [400, "", { tools: [null] }],
    [400, "", { messages: [question, prefixed] }],
    [200, "/beta", { messages: [question, prefixed] }],
    [400, "/beta", { messages: [question, prefixed, question] }],
    [200, "/beta", { tools: [strict({ a: { type: "string" } })] }],
    [400, "/beta", { tools: [strict({ a: { type: "string" } }), loose] }],
    [400, "/beta", { tools: [strict({ a: { type: "string" } }, [])] }],
    [400, "/beta", { tools: [strict({ a: { type: "array", items: { type: "string", minLength: 1 } } })] }],
    [
      400,
      "",
      { messages: [{ role: "user", content: [{ type: "file", file_data: "data:application/pdf;base64,QQ==" }] }] },
    ],
  ])("gives %i at %j for %j", async (status, path, fields) => {
    const fake = await startFakeDeepSeek({ script: () => "ok", inProcess: true });
    const body = JSON.stringify({ model: "deepseek-flash", messages: [question], ...fields });
    expect((await fake.fetch(`${fake.url}${path}/chat/completions`, { method: "POST", body })).status).toBe(status);
  });
});
