import { InMemoryCache } from "@langchain/core/caches";
import { AIMessage, HumanMessage, ToolMessage, trimMessages } from "@langchain/core/messages";
import { tool } from "@langchain/core/tools";
import { SafeChatDeepSeek, add } from "deepseek-tool-loop";
import { formatMessages, startFakeDeepSeek } from "deepseek-tool-loop/testing";
import { z } from "zod";
import { upgradeRequest } from "../../src/testing/recordings/version-1.js";
import { MODES, calls, collect, event, play, serve, spyTool } from "../helpers.js";
import { asks, user } from "../histories.js";

const REMINDER = { role: "latest_reminder", content: "2027-01-02,Saturday,,Web,English" };
const SERVED = [{ step: 0, calls: [{ type: "deepseek_read_url", signature: "opaque" }] }];
const PNG = "data:image/png;base64,AQID";
const seen = (url) => ({ type: "image_url", image_url: { url } });

describe.each(MODES)("%s", (_, run, streamed) => {
  test.each([
    ["no root type", { properties: { n: { type: "number" } } }],
    ["a zod union", z.union([z.object({ n: z.number() }), z.object({ s: z.string() })])],
    ["a root that may be null", { type: ["object", "null"], properties: { n: { type: "number" } } }],
  ])("a schema with %s is sent with an object root, and runs", async (_, schema) => {
    const { spy, runs } = spyTool("spy", { schema });
    const { fake } = await play(run, streamed, [calls(["spy", { n: 1 }]), "done"], { tools: [spy] });
    expect([fake.requests[0].tools[0].function.parameters.type, runs]).toEqual(["object", [{ n: 1 }]]);
  });

  test("names that DeepSeek refuses are sent as allowed ones, and mapped back", async () => {
    const names = ["shop.stock", "shop_stock", "shop/stock", "查询", "下单", "x".repeat(200)];
    const spies = names.map((name) => spyTool(name));
    const callAll = ({ tools }) => calls(...tools.map((each) => [each.function.name]));
    const { fake, messages } = await play(run, streamed, [callAll, "done"], { tools: spies.map(({ spy }) => spy) });
    fake.assertDone();
    expect(spies.map(({ runs }) => runs.length)).toEqual(names.map(() => 1));
    expect(messages[1].tool_calls.map(({ name }) => name)).toEqual(names);
    const { tools, messages: sent } = fake.requests[1];
    expect(sent[1].tool_calls.map((call) => call.function.name)).toEqual(tools.map((each) => each.function.name));
  });

  test("a reminder, server tool calls and a prefix are passed on unchanged", async () => {
    const earlier = { role: "assistant", content: "Read.", reasoning_content: "", server_tool_calls: SERVED };
    const messages = [
      REMINDER,
      user(),
      earlier,
      user(),
      { role: "assistant", content: "1.", reasoning_content: "", prefix: true },
    ];
    expect((await play(run, streamed, ["done"], { messages })).fake.requests[0].messages).toEqual(messages);
  });

  test("a reply's server tool calls go back, and its other fields are kept", async () => {
    const step = {
      ...calls(["add", { a: 1, b: 2 }]),
      serverToolCalls: SERVED,
      annotations: [{ url: "u" }],
      fields: { title: "Sums" },
    };
    const { fake, messages } = await play(run, streamed, [step, "3"]);
    expect(messages[1].additional_kwargs).toEqual({
      server_tool_calls: SERVED,
      annotations: [{ url: "u" }],
      title: "Sums",
    });
    expect(fake.requests[1].messages[1].server_tool_calls).toEqual(SERVED);
  });

  test.each([
    ["its port", "http://localhost:11434/v1", "deepseek-flash"],
    ["its dialect", "http://localhost/v1", "qwen3:8b", "ollama"],
  ])("Ollama, known by %s, gets the reasoning and the thinking switch", async (...[, baseURL, model, dialect]) => {
    const script = [{ reasoning: "Add.", ...calls(["add", { a: 1, b: 2 }]) }, "3"];
    const fake = await startFakeDeepSeek({ script, models: [model], inProcess: true });
    const chat = new SafeChatDeepSeek({
      model,
      dialect,
      thinking: false,
      configuration: { baseURL, fetch: fake.fetch },
    });
    await run({ model: chat, tools: [add], messages: "Go.", onEvent: streamed ? () => {} : undefined });
    expect(fake.requests[1]).toMatchObject({ reasoning_effort: "none", messages: [{}, { reasoning: "Add." }, {}] });
  });

  test("reasoning goes back under the name that the server gave it", async () => {
    const call = { index: 0, id: "a", function: { name: "add", arguments: '{"a":1,"b":2}' } };
    const { fake } = await play(run, streamed, [
      { body: event({ reasoning: "Add.", tool_calls: [call] }, "tool_calls") },
      "3",
    ]);
    expect(fake.requests[1].messages[1]).toMatchObject({ reasoning: "Add.", reasoning_content: "Add." });
  });

  test.each([
    ["an image by fileId", { type: "image", fileId: "file-api-1" }, { type: "file", file_id: "file-api-1" }],
    [
      "an image as bytes",
      { type: "image", data: Uint8Array.of(0, 1, 2, 3).subarray(1), mimeType: "image/png" },
      seen(PNG),
    ],
    ["an image as base64", { type: "image", source_type: "base64", data: "AQID", mime_type: "image/png" }, seen(PNG)],
    ["an image_url that is a string", { type: "image_url", image_url: PNG }, seen(PNG)],
    ["a file by id", { type: "file", source_type: "id", id: "file-api-1" }, { type: "file", file_id: "file-api-1" }],
    ["OpenAI's file part", { type: "file", file: { file_id: "file-api-1" } }, { type: "file", file_id: "file-api-1" }],
    [
      "a file as bytes",
      { type: "file", data: Uint8Array.of(1, 2, 3), mimeType: "image/png", metadata: { filename: "a.png" } },
      { type: "file", file_data: PNG, filename: "a.png" },
    ],
  ])("%s is converted", async (_, block, part) => {
    const { fake } = await play(run, streamed, ["ok"], { messages: [new HumanMessage({ content: [block] })] });
    expect(fake.requests[0].messages[0].content).toEqual([part]);
  });

  test.each([
    ["audio", { type: "audio", data: "AQID", mimeType: "audio/wav" }, "deepseek-flash"],
    ["a file by URL", { type: "file", url: "https://example.com/a.pdf" }, "deepseek-flash"],
    ["bytes with no mimeType", { type: "image", data: "AQID" }, "deepseek-flash"],
    ["an image for a model that cannot see", seen(PNG), "deepseek-v4-pro"],
  ])("%s is refused by name", async (_, block, model) => {
    const { error, fake } = await play(run, streamed, [], {
      messages: [new HumanMessage({ content: [block] })],
      fields: { model },
    });
    expect([error.code, error.message, fake.requests]).toEqual([
      "invalid_history",
      expect.stringContaining(`"${block.type}" part`),
      [],
    ]);
  });

  test.each([
    [
      "deepseek-flash",
      [{ type: "text", text: "Chart:" }, seen(PNG), { type: "text", text: '{"type": "link", "uri": "u"}' }],
    ],
    [
      "deepseek-v4-pro",
      'Chart:\n[The "image" part (image/png) is not shown, because the model cannot read it]\n{"type": "link", "uri": "u"}',
    ],
  ])("an image in a result reaches %s as it can take it", async (model, sent) => {
    const content = [
      { type: "text", text: "Chart:" },
      { type: "image", data: "AQID", mimeType: "image/png" },
      { type: "link", uri: "u" },
    ];
    const messages = [user(), asks("a"), new ToolMessage({ tool_call_id: "a", content })];
    expect(
      (await play(run, streamed, ["ok"], { messages, fields: { model } })).fake.requests[0].messages[2].content,
    ).toEqual(sent);
  });
});

test.each([
  ["invoke", (model, messages) => model.invoke(messages)],
  ["stream", async (model, messages) => (await collect(model.stream(messages))).reduce((a, b) => a.concat(b))],
  ["streamEvents", (model, messages) => model.streamEvents(messages)],
])("with %s, server tools are sent as they are, and their calls go back", async (name, ask) => {
  const { model, fake } = await serve([{ text: "Read.", serverToolCalls: SERVED }, "ok"], {
    supportsStrictToolCalling: true,
  });
  const tools = [{ type: "deepseek_read_url" }];
  const reply = await (name === "streamEvents"
    ? model.streamEvents([user()], { tools })
    : ask(model.bindTools(tools), [REMINDER, user()]));
  await model.invoke([user(), reply, user()]);
  expect([fake.requests[0].tools, fake.requests[1].messages[1].server_tool_calls]).toEqual([tools, SERVED]);
});

test("a forced tool is sent under its allowed name", async () => {
  const { model, fake } = await serve([calls(["shop_stock"])]);
  const reply = await model.bindTools([spyTool("shop.stock").spy], { tool_choice: "shop.stock" }).invoke("Go.");
  expect([fake.requests[0].tool_choice.function.name, reply.tool_calls[0].name]).toEqual(["shop_stock", "shop.stock"]);
});

test("a schema that no object fits is refused by name", async () => {
  const list = tool(() => "", { name: "list", description: "", schema: z.array(z.string()) });
  await expect((await serve([])).model.bindTools([list]).invoke("Go.")).rejects.toThrow("The schema of list");
});

describe("fields", () => {
  test("maxConcurrency limits the requests in flight, and a failure is not retried twice over", async () => {
    let [now, most] = [0, 0];
    const slow = async ({ messages }) => {
      most = Math.max(most, ++now);
      await new Promise((resolve) => setTimeout(resolve, 30));
      now--;
      return messages[0].content === "bad" ? { status: 503, error: "busy" } : "ok";
    };
    const { model, fake } = await serve(slow, { maxConcurrency: 2, maxRetries: 0 });
    const outcomes = await Promise.allSettled(["a", "b", "bad", "c", "d"].map((text) => model.invoke(text)));
    expect([most, fake.requests.length, outcomes[2].reason.code]).toEqual([2, 5, "server_error"]);
  });

  test("onFailedAttempt is told of each failure, and ends the retries by throwing", async () => {
    const told = [];
    const onFailedAttempt = ({ status }) => {
      if (told.push(status) === 2) throw new Error("Enough");
    };
    const { model } = await serve(() => ({ status: 503, error: "busy" }), { onFailedAttempt });
    await expect(model.invoke("Hi")).rejects.toThrow("Enough");
    expect(told).toEqual([503, 503]);
  });

  test.each([
    [{ modelKwargs: { max_tokens: 9, user_id: "u" } }, {}, { max_tokens: 9, user_id: "u" }],
    [
      { maxTokens: 9, temperature: 1 },
      { maxTokens: 5, temperature: 0 },
      { max_tokens: 5, temperature: 0 },
    ],
    [
      {},
      { reasoning_effort: "low", modelKwargs: { title: { enabled: true } } },
      { reasoning_effort: "low", title: { enabled: true } },
    ],
    [
      { modelKwargs: { tools: [{ type: "deepseek_web_search" }] } },
      { tools: [add] },
      { tools: [{ type: "function" }, { type: "deepseek_web_search" }] },
    ],
  ])("%j with the options %j reaches the server", async (fields, options, sent) => {
    const { model, fake } = await serve(["ok"], fields);
    await model.invoke("Hi", options);
    expect(fake.requests[0]).toMatchObject(sent);
  });

  test.each([
    [{ baseURL: "http://localhost" }, "Did you mean configuration.baseURL?"],
    [{ max_tokens: 9 }, "Did you mean maxTokens?"],
    [{ zdrEnabled: true }, "zdrEnabled"],
    [{ __includeRawResponse: true }, "__includeRawResponse"],
    [{ configuration: { logLevel: "debug" } }, "configuration.logLevel"],
    [{ reasoning: { summary: "auto" } }, "reasoning.summary"],
    [{ thinking: "off" }, "thinking must be"],
    [{ modelKwargs: { n: 2 } }, "Leave n out"],
  ])("%j is refused by name", (fields, words) => {
    expect(() => new SafeChatDeepSeek({ apiKey: "k", ...fields })).toThrow(words);
  });

  test("a call option that would have no effect is refused by name", async () => {
    const { model } = await serve([]);
    await expect(model.invoke("Hi", { options: { idempotencyKey: "a" } })).rejects.toThrow("options.idempotencyKey");
    await expect(model.withStructuredOutput(z.object({}), { method: "jsonSchema" }).invoke("Hi")).rejects.toThrow(
      "json_schema",
    );
  });

  test("a cache ignores options that are not sent, and tells images apart", async () => {
    const { model } = await serve(["cat", "dog"], { cache: new InMemoryCache() });
    const look = async (url, executionInfo) => (await model.invoke([user([seen(url)])], { executionInfo })).content;
    expect([await look("cat.png", 1), await look("dog.png", 2), await look("cat.png", 3)]).toEqual([
      "cat",
      "dog",
      "cat",
    ]);
  });

  test("OPENAI_ORGANIZATION is not sent", async () => {
    process.env.OPENAI_ORGANIZATION = "private";
    const model = new SafeChatDeepSeek({ apiKey: "k" });
    delete process.env.OPENAI_ORGANIZATION;
    expect(model.clientConfig.organization).toBeUndefined();
  });
});

test.each([
  ["reasoning", { additional_kwargs: { reasoning_content: "x".repeat(1000) } }],
  ["arguments", { tool_calls: [{ id: "a", name: "f", args: { text: "x".repeat(1000) } }] }],
])("countTokens counts %s, so trimMessages does", async (_, fields) => {
  const { model } = await serve([]);
  const messages = [new AIMessage({ content: "", ...fields }), new HumanMessage("Hi")];
  expect(await trimMessages(messages, { maxTokens: 100, tokenCounter: model.countTokens })).toHaveLength(1);
  expect((await model.getNumTokensFromMessages(messages)).totalCount).toBeGreaterThan(300);
});

test.each([
  [
    "<think> tags",
    { messages: [{ role: "assistant", content: "<think>a</think>b" }] },
    { messages: [{ role: "assistant", content: "b", reasoning_content: "a" }] },
  ],
  ["a copy of the reasoning", { messages: [asks()] }, { messages: [{ ...asks(), reasoning: "Why not." }] }],
  [
    "a schema's root",
    { tools: [{ function: { parameters: {} } }] },
    { tools: [{ function: { parameters: { type: "object" } } }] },
  ],
  [
    "another server's switch",
    { thinking: { type: "disabled" } },
    { thinking: { type: "disabled" }, reasoning_effort: "none" },
  ],
  ["createAgent's forced tool", { thinking: { type: "disabled" }, tool_choice: "required" }, { tool_choice: "auto" }],
])("a request of a version 1 recording is upgraded for %s", (_, recorded, received) => {
  expect(upgradeRequest(recorded, received)).toEqual({ messages: [], ...received });
  expect(upgradeRequest(recorded, { ...received, temperature: 1 })).not.toHaveProperty("temperature");
});

describe("nothing is dropped without a word", () => {
  const cached = [
    { type: "text", text: "Rules.", cache_control: { type: "ephemeral" } },
    { type: "text", text: "More." },
  ];

  test("a refusal is sent as content, and text parts keep their other keys", async () => {
    const { fake, model } = await serve(["ok"]);
    const refusal = { role: "assistant", content: null, refusal: "I refuse." };
    await model.invoke([{ role: "system", content: cached }, user(), refusal, new HumanMessage({ content: cached })]);
    const [request] = fake.requests;
    expect(request.messages.map(({ content }) => content)).toEqual([cached, user().content, "I refuse.", cached]);
    expect(formatMessages([request.messages[0]])).toBe('system: "Rules.More."');

    const before = ["Rules.More.", user().content, "", "Rules.More."];
    const recorded = { ...request, messages: request.messages.map((each, at) => ({ ...each, content: before[at] })) };
    expect(upgradeRequest(recorded, request)).toEqual(request);
  });

  test.each([
    ["toolChoice", "Did you mean tool_choice?"],
    ["frequency_penalty", "Give frequencyPenalty to the constructor."],
  ])("the call option %s is refused", async (key, advice) => {
    await expect((await serve()).model.invoke("Hi", { [key]: 1 })).rejects.toThrow(advice);
  });

  test.each([
    ["a number that would be rounded", '{"a":9007199254740993}', "9007199254740993 cannot be passed on exactly"],
    ["half an object", '{"a":[1,2', "not valid JSON"],
  ])("jsonMode retries %s, and then names it", async (_, text, words) => {
    const { model } = await serve([text, '```json\n{"a":1}\n```', text, text], { maxRetries: 1 });
    const structured = model.withStructuredOutput({ type: "object" }, { method: "jsonMode" });
    expect(await structured.invoke("In JSON.")).toEqual({ a: 1 });
    await expect(structured.invoke("In JSON.")).rejects.toMatchObject({
      code: "broken_reply",
      message: expect.stringContaining(words),
    });
  });
});

test.each(MODES)("%s: a recursive zod schema is described, and its tool runs", async (_, run, streamed) => {
  const schema = z.object({
    name: z.string(),
    get children() {
      return z.array(schema).optional();
    },
  });
  const [{ spy, runs }, tree] = [spyTool("spy", { schema }), { name: "a", children: [{ name: "b" }] }];
  const { fake } = await play(run, streamed, [calls(["spy", tree]), "done"], { tools: [spy] });
  expect([fake.requests[0].tools[0].function.parameters.properties.children.items, runs]).toEqual([
    { $ref: "#" },
    [tree],
  ]);
});

test.each([
  [{ model: "deepseek-v4-pro" }, "Give model to the constructor."],
  [{ api_key: "other" }, "Give apiKey to the constructor."],
  [{ dialect: "vllm" }, "Give dialect to the constructor."],
  [{ MaxTokens: 3 }, "Did you mean maxTokens?"],
])("the call option %j would have no effect, and is refused", async (options, advice) => {
  const { model, fake } = await serve(["ok"]);
  await expect(model.invoke("Hi", options)).rejects.toThrow(advice);
  expect(fake.requests).toEqual([]);
});
