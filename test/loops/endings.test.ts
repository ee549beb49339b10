import { AIMessage, HumanMessage, ToolMessage } from "@langchain/core/messages";
import { add, repairMessages } from "deepseek-tool-loop";
import { inspect } from "node:util";
import { MODES, calls, play, spyTool, toolOf } from "../helpers.js";

describe.each(MODES)("the run (%s)", (_, run, streamed) => {
  test.each([
    [undefined, 50],
    [3, 3],
    [0, 0],
  ])("endless calls stop at maxRounds %s", async (maxRounds, rounds) => {
    const { spy, runs } = spyTool();
    const { error } = await play(run, streamed, () => calls(["spy"]), { tools: [spy], maxRounds });
    expect([error.code, runs.length]).toEqual(["max_rounds", rounds]);
    expect(error.messages).toBeValidHistory();
  });

  test("an honest task of 15 rounds gets its answer", async () => {
    const { answer } = await play(run, streamed, undefined, { messages: Array(16).fill(1).join("+"), maxRounds: 15 });
    expect(answer).toMatch(/= 16\.$/);
  });

  test("an abort during a tool keeps finished results, closes the rest, and the next question works", async () => {
    const controller = new AbortController();
    const { spy, runs } = spyTool();
    const stuck = toolOf("stuck", () => new Promise(() => setTimeout(() => controller.abort(), 20)), {
      readOnly: true,
    });
    const script = [calls(["spy"], ["stuck"], ["add", { a: 1, b: 2 }], ["spy"]), "done"];
    const tools = [spy, stuck, add];
    const { error, results, model, fake } = await play(run, streamed, script, { tools, signal: controller.signal });
    expect([error.code, runs.length]).toEqual(["aborted", 1]);
    expect(results.map(({ content }) => content)).toEqual([
      "ok",
      expect.stringContaining("unknown"),
      "3",
      expect.stringContaining("not run"),
    ]);
    expect((await run({ model, tools, messages: [...error.messages, "And now?"] })).answer).toBe("done");
    fake.assertDone();
  });

  test.each([
    ["the request", { hang: true }],
    ["the wait for Retry-After", { status: 429, error: "busy", headers: { "retry-after": "300" } }],
  ])("an abort stops %s", async (_what, step) => {
    const controller = new AbortController();
    const script = () => (setTimeout(() => controller.abort("enough"), 30), step);
    const { error, fake } = await play(run, streamed, script, { signal: controller.signal });
    expect(error).toMatchObject({ code: "aborted", cause: "enough" });
    expect(fake.requests).toHaveLength(1);
  });

  test("a signal that has aborted sends nothing", async () => {
    const { error, fake } = await play(run, streamed, [], { signal: AbortSignal.abort() });
    expect([error.code, error.messages.length, fake.requests]).toEqual(["aborted", 1, []]);
  });

  test("a history that starts with a result is refused before sending, and can be repaired", async () => {
    const messages = [new ToolMessage({ content: "6", tool_call_id: "call_lost" }), new HumanMessage("1+2")];
    const { error, fake } = await play(run, streamed, undefined, { messages });
    expect(error).toMatchObject({
      code: "invalid_history",
      message: expect.stringMatching(/messages\[0\].*call_lost/),
    });
    expect(fake.requests).toEqual([]);
    expect((await play(run, streamed, undefined, { messages: repairMessages(messages).messages })).answer).toBe(
      "1 + 2 = 3.",
    );
  });

  test("the key goes to DeepSeek alone, with nothing of OpenAI's, and no error holds it", async () => {
    const variables = {
      OPENAI_BASE_URL: "http://127.0.0.1:1",
      OPENAI_ORG_ID: "org",
      OPENAI_PROJECT_ID: "project",
      OPENAI_CUSTOM_HEADERS: "x-secret: 1",
      DEEPSEEK_BASE_URL: " ",
    };
    Object.assign(process.env, variables);
    const sent = [];
    const fetch = async (url, { headers }) => (
      sent.push({ url, headers }),
      new Response(`bad ${headers.authorization}`, { status: 401 })
    );
    for (const baseURL of ["", undefined]) {
      const { error } = await play(run, streamed, [], {
        fields: { apiKey: "sk-very-secret", configuration: { baseURL, fetch } },
      });
      expect(error.code).toBe("bad_key");
      expect(inspect(error, { showHidden: true, depth: 9 })).not.toContain("very-secret");
    }
    for (const name of Object.keys(variables)) delete process.env[name];
    const headers = {
      authorization: "Bearer sk-very-secret",
      "content-type": "application/json",
      "user-agent": "deepseek-tool-loop",
    };
    expect(sent).toEqual(Array(2).fill({ url: "https://api.deepseek.com/chat/completions", headers }));
  });

  test("two tools of one name are refused before sending", async () => {
    const { error, fake } = await play(run, streamed, [], { tools: [add, toolOf("add", () => "")] });
    expect(error).toMatchObject({ code: "invalid_tools", message: expect.stringContaining('"add"') });
    expect([fake.requests, error.messages.length]).toEqual([[], 1]);
  });

  test.each(["get time", "查询", "x".repeat(129)])("a name that DeepSeek refuses still works: %.20s", async (name) => {
    const script = [({ tools }) => calls([tools[0].function.name]), "done"];
    const { results, fake } = await play(run, streamed, script, { tools: [toolOf(name, () => "ran")] });
    expect(results).toMatchObject([{ name, content: "ran" }]);
    fake.assertDone();
  });

  test("the given messages are not changed, and none is lost to a repeated id", async () => {
    const messages = Object.freeze([
      new HumanMessage({ content: "a", id: "1" }),
      new AIMessage({ content: "b", id: "1" }),
      new HumanMessage("1+2"),
    ]);
    const before = JSON.stringify(messages);
    const result = await play(run, streamed, undefined, { messages });
    expect(JSON.stringify(messages)).toBe(before);
    expect(result.messages).toHaveLength(6);
  });

  test("a history in the API's format keeps its reasoning", async () => {
    const messages = [
      ["system", "Be brief."],
      { role: "user", content: "a" },
      { role: "assistant", content: "b", reasoning_content: "why" },
      "c",
    ];
    const { fake } = await play(run, streamed, ["done"], { messages });
    expect(fake.requests[0].messages).toEqual([
      { role: "system", content: "Be brief." },
      messages[1],
      messages[2],
      { role: "user", content: "c" },
    ]);
  });
});
