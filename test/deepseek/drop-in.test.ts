import { ChatDeepSeek } from "@langchain/deepseek";
import { ChatModelStream } from "@langchain/core/language_models/stream";
import { HumanMessage, trimMessages } from "@langchain/core/messages";
import { SafeChatDeepSeek, add, multiply } from "deepseek-tool-loop";
import { createAgent } from "langchain";
import { z } from "zod";
import { plainGraph } from "../../src/tutorial/plain-graph.js";
import { plainLoop } from "../../src/tutorial/plain-loop.js";
import { QUESTION, calls, collect, serve, spyTool, toolOf } from "../helpers.js";

const input = () => ({ messages: [new HumanMessage("Go.")] });
const joined = async (stream) => (await collect(stream)).reduce((whole, chunk) => whole.concat(chunk));
const byHand = (ask) => (model, tools) =>
  plainLoop(
    { bindTools: () => ({ invoke: (messages) => ask(model.bindTools(tools), messages) }) },
    tools,
    input().messages,
  );
const driven = (build) => [
  ["invoke", (model, tools) => build(model, tools).invoke(input())],
  ...["values", "updates", "messages", "debug"].map((streamMode) => [
    `${streamMode} mode`,
    (model, tools) => collect(build(model, tools).stream(input(), { streamMode })),
  ]),
  ["streamEvents v2", (model, tools) => collect(build(model, tools).streamEvents(input(), { version: "v2" }))],
  [
    "streamEvents v3",
    async (model, tools) => (await build(model, tools).streamEvents(input(), { version: "v3" })).output,
  ],
];

describe.each([
  ["invoke", byHand((model, messages) => model.invoke(messages))],
  ["batch", byHand(async (model, messages) => (await model.batch([messages]))[0])],
  ["stream", byHand((model, messages) => joined(model.stream(messages)))],
  ["v1 content", byHand((model, messages) => model.invoke(messages, { outputVersion: "v1" }))],
  ["v1 content, streamed", byHand((model, messages) => joined(model.stream(messages, { outputVersion: "v1" })))],
  [
    "streamEvents v2",
    byHand(
      async (model, messages) => (await collect(model.streamEvents(messages, { version: "v2" }))).at(-1).data.output,
    ),
  ],
  [
    "streamEvents v3",
    byHand((model, messages) => new ChatModelStream(model.streamEvents(messages, { version: "v3" }))),
  ],
  ...driven(plainGraph).map(([name, drive]) => [`stock graph, ${name}`, drive]),
  ...driven((model, tools) => createAgent({ model, tools })).map(([name, drive]) => [`createAgent, ${name}`, drive]),
])("%s", (_, drive) => {
  test("sends reasoning back, and runs only the valid call", async () => {
    const { spy, runs } = spyTool();
    const { model, fake } = await serve([
      { reasoning: "Think it through.", text: "Wait.", ...calls(["spy", '{"b":12'], ["spy", { n: 1 }]) },
      "done",
    ]);
    await drive(model, [spy]);
    expect(runs).toEqual([{ n: 1 }]);
    expect(fake.requests[1].messages[1]).toMatchObject({ content: "Wait.", reasoning_content: "Think it through." });
    fake.assertDone();
  });

  test("never runs a cut call", async () => {
    const { spy, runs } = spyTool();
    const { model } = await serve([{ ...calls(["spy", '{"a":3,"b":12']), finishReason: "length" }]);
    await expect(drive(model, [spy])).rejects.toThrow("cut at the token limit");
    expect(runs).toEqual([]);
  });
});

test("stock ChatDeepSeek still drops reasoning; when this fails, the tutorial can use it throughout", async () => {
  const { fake } = await serve();
  const running = plainLoop(new ChatDeepSeek(fake.settings), [multiply, add], [new HumanMessage(QUESTION)]);
  await expect(running).rejects.toThrow("The `reasoning_content` in the thinking mode must be passed back");
});

test("callbacks get each token, and the end gets the whole reply", async () => {
  const seen = [];
  const callbacks = [
    {
      awaitHandlers: true,
      handleLLMNewToken: (token) => seen.push(token),
      handleLLMEnd: ({ generations }) => seen.push(generations[0][0].text),
    },
  ];
  const { model } = await serve(() => "Hello there", { streaming: true });
  await model.invoke("Hi", { callbacks });
  await collect(model.stream("Hi", { callbacks }));
  expect(seen).toEqual(Array(2).fill(["Hell", "o th", "ere", "", "Hello there"]).flat());
});

test("a long burst of tokens reaches a stream whole and in order", async () => {
  const reply = { reasoning: "思考".repeat(900), text: "0123456789".repeat(90) };
  const whole = await joined((await serve([reply])).model.stream("Hi"));
  expect({ reasoning: whole.additional_kwargs.reasoning_content, text: whole.content }).toEqual(reply);
});

test("a stream cannot take text back, so it is retried only before its first token", async () => {
  const { model, fake } = await serve([
    { status: 503, error: "busy" },
    { text: "It is 1200", disconnect: true },
  ]);
  await expect(collect(model.stream("Hi"))).rejects.toMatchObject({ code: "network" });
  expect(fake.requests).toHaveLength(2);
});

test.each([
  ["not retried once a callback took its tokens", { handleLLMNewToken() {} }, "network"],
  ["retried when no callback took its tokens", { handleLLMEnd() {} }, "right"],
])("a reply that has begun is %s", async (_, handler, ending) => {
  const { model } = await serve([{ text: "wrong", disconnect: true }, "right"], {
    streaming: true,
    callbacks: [handler],
  });
  expect(
    await model.invoke("Hi", { onEvent() {} }).then(
      ({ text }) => text,
      ({ code }) => code,
    ),
  ).toBe(ending);
});

test("a stock tool's data that passes for content blocks is sent whole", async () => {
  const { model, fake } = await serve([calls(["list"]), "done"]);
  await plainLoop(model, [toolOf("list", () => [{ type: "text", name: "notes.txt" }])], input().messages);
  expect(fake.requests[1].messages[2].content).toContain("notes.txt");
});

test("leaving a stream early closes the connection", async () => {
  let closed;
  const { model } = await serve((_request, signal) => {
    closed = new Promise((resolve) => signal.addEventListener("abort", resolve));
    return { text: "x".repeat(4000), pace: 20 };
  });
  for await (const _chunk of await model.stream("Hi")) break;
  expect((await closed).type).toBe("abort");
});

describe("withStructuredOutput", () => {
  const schema = z.object({ city: z.string() });

  test.each([{}, { thinking: true, reasoningEffort: "max" }])(
    "turns thinking off for its forced call: %j",
    async (fields) => {
      const { model, fake } = await serve([calls(["extract", { city: "杭州" }])], fields);
      expect(await model.withStructuredOutput(schema).invoke("Where?")).toEqual({ city: "杭州" });
      expect(fake.requests[0].thinking).toEqual({ type: "disabled" });
    },
  );

  test.each([["Just text."], [calls(["Extract", { city: "杭州" }])], [calls(["extract", '{"city":"杭'])]])(
    "fails rather than give undefined: %j",
    async (step) => {
      const { model } = await serve(() => step);
      await expect(model.withStructuredOutput(schema).invoke("Where?")).rejects.toMatchObject({ code: "broken_reply" });
    },
  );
});

test.each([
  [{}, {}, {}],
  [{ thinking: false }, {}, { thinking: { type: "disabled" } }],
  [{ modelKwargs: { thinking: { type: "disabled" } } }, {}, { thinking: { type: "disabled" } }],
  [{ thinking: { type: "disabled" } }, { thinking: true }, { thinking: { type: "enabled" } }],
  [{ reasoningEffort: "max" }, {}, { reasoning_effort: "max" }],
  [{ reasoning: { effort: "high" } }, {}, { reasoning_effort: "high" }],
  [{ reasoningEffort: "max" }, { reasoningEffort: "low" }, { reasoning_effort: "low" }],
  [{ maxTokens: 9 }, { stream_options: { include_usage: true } }, { max_tokens: 9 }],
])("fields %j and options %j send %j", async (fields, options, sent) => {
  const { model, fake } = await serve(["ok"], fields);
  await model.invoke("Hi", options);
  expect(fake.requests[0]).toEqual({
    model: "deepseek-flash",
    stream: false,
    messages: [{ role: "user", content: "Hi" }],
    ...sent,
  });
});

test("a message that was edited since it was last sent goes as it now is", async () => {
  const { model, fake } = await serve([calls(["add", { a: 1, b: 2 }]), "3", "4", "5"]);
  const messages = await plainLoop(model, [add], [new HumanMessage("Go.")]);
  // Only a long history's bytes are remembered.
  const more = Array(20).fill("More.");
  await model.invoke([...messages, ...more]);
  messages[0].content = "half \ud83d";
  messages[1].tool_calls[0].args.b = 3;
  messages[1].additional_kwargs.reasoning_content = "new";
  await model.invoke([...messages, ...more]);
  const [question, reply] = fake.requests[3].messages;
  expect([question.content, reply.reasoning_content, reply.tool_calls[0].function.arguments]).toEqual([
    "half \ufffd",
    "new",
    '{"a":1,"b":3}',
  ]);
});

test("counting tokens needs no download", async () => {
  const { model } = await serve([]);
  const kept = await trimMessages([new HumanMessage("你好".repeat(50)), new HumanMessage("Hello")], {
    maxTokens: 10,
    tokenCounter: model,
  });
  expect(kept).toHaveLength(1);
});

test("with no key it refuses to start, and never falls back to the practice model", () => {
  expect(() => new SafeChatDeepSeek()).toThrow("DEEPSEEK_API_KEY");
  expect(JSON.stringify(new SafeChatDeepSeek("deepseek-v4-pro", { apiKey: "sk-very-secret" }))).not.toContain(
    "very-secret",
  );
});
