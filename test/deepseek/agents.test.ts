import { HumanMessage } from "@langchain/core/messages";
import { add } from "deepseek-tool-loop";
import { createAgent, modelRetryMiddleware, summarizationMiddleware } from "langchain";
import { z } from "zod";
import { plainGraph } from "../../src/tutorial/plain-graph.js";
import { calls, collect, serve } from "../helpers.js";

const input = (text = "Go.") => ({ messages: [new HumanMessage(text)] });
const stream = async (graph) =>
  (await collect(graph.stream(input(), { streamMode: ["messages", "values"] }))).findLast(
    ([mode]) => mode === "values",
  )[1];

describe.each([
  ["blocking", (graph) => graph.invoke(input())],
  ["streamed", stream],
])("%s", (_, drive) => {
  test.each([
    [401, 1],
    [503, 3],
  ])("under modelRetryMiddleware, a %i is sent %i times", async (status, times) => {
    const { model, fake } = await serve(() => ({ status, error: "no" }), { maxRetries: 0 });
    const middleware = [modelRetryMiddleware({ initialDelayMs: 0, onFailure: "error" })];
    await expect(drive(createAgent({ model, middleware }))).rejects.toThrow(`HTTP ${status}`);
    expect(fake.requests).toHaveLength(times);
  });

  test.each([
    ["createAgent", (model) => createAgent({ model, tools: [add] })],
    ["a stock graph", (model) => plainGraph(model, [add])],
  ])("in %s, a reply of only invalid calls is retried, and then a typed error", async (_, build) => {
    const { model, fake } = await serve(() => calls(["add", '{"a":']), { maxRetries: 1 });
    await expect(drive(build(model))).rejects.toMatchObject({
      code: "broken_reply",
      message: expect.stringContaining("only invalid calls"),
    });
    expect(fake.requests).toHaveLength(2);
  });

  test.each([
    [{ model: "deepseek-v4-pro" }, undefined, "auto"],
    [{}, undefined, "auto"],
    [{ thinking: true }, { type: "enabled" }, "auto"],
    [{ thinking: false }, { type: "disabled" }, "required"],
  ])("createAgent's responseFormat works with %j, and thinking stays as set", async (fields, thinking, choice) => {
    const answer = ({ tools }) => calls([tools.at(-1).function.name, { sum: 3 }]);
    const { model, fake } = await serve([calls(["add", { a: 1, b: 2 }]), answer], fields);
    const agent = createAgent({ model, tools: [add], responseFormat: z.object({ sum: z.number() }) });
    expect((await drive(agent)).structuredResponse).toEqual({ sum: 3 });
    expect(fake.requests.map((request) => [request.thinking, request.tool_choice])).toEqual(
      Array(2).fill([thinking, choice]),
    );
  });

  test("a thinking model that answers responseFormat in text is told to call the tool", async () => {
    const answer = ({ tools }) => calls([tools[0].function.name, { sum: 3 }]);
    const { model, fake } = await serve([{ reasoning: "Easy.", text: "It is 3." }, answer]);
    const { structuredResponse, messages } = await drive(
      createAgent({ model, responseFormat: z.object({ sum: z.number() }) }),
    );
    expect(structuredResponse).toEqual({ sum: 3 });
    expect(fake.requests[1].messages.at(-1).content).toContain("Reply with a call to extract");
    expect(JSON.stringify(messages)).not.toMatch(/It is 3|Reply with/);
  });
});

test.each(["deepseek-flash", "deepseek-v4-flash", "deepseek-v4-pro"])(
  "%s has a true profile, so a short history is not summarised",
  async (name) => {
    const { model, fake } = await serve(["ok"], { model: name });
    const middleware = [summarizationMiddleware({ model, trigger: { fraction: 0.8 }, keep: { messages: 1 } })];
    await createAgent({ model, middleware }).invoke({
      messages: [...input("x".repeat(16_000)).messages, ...input().messages],
    });
    expect(fake.requests).toHaveLength(1);
    expect(model.profile).toMatchObject({
      maxInputTokens: 1e6,
      structuredOutput: false,
      imageInputs: name.includes("flash"),
    });
  },
);
