import { ContextOverflowError } from "@langchain/core/errors";
import fc from "fast-check";
import { findOtherFault } from "../../src/deepseek/finish.js";
import { ThinkTags } from "../../src/deepseek/think-tags.js";
import { readWholeReply } from "../../src/testing/recordings/whole-reply.js";
import { DONE, MODES, calls, event, play, serve } from "../helpers.js";
import { user } from "../histories.js";
import { seeded } from "../seeded.js";

const ANSWER = event({ content: "ok" }, "stop") + DONE;
const CALL = '<tool_call>{"name": "add"}</tool_call>';

describe.each(MODES)("%s", (_, run, streamed) => {
  test.each([
    ["DeepSeek", "This model's maximum context length is 1048576 tokens. However, you requested 2000000 tokens"],
    ["llama.cpp", "the request exceeds the available context size, try increasing it"],
  ])("%s's 400 for a long history is context_overflow", async (_, words) => {
    const { error, fake } = await play(run, streamed, () => ({ status: 400, error: words }));
    expect([error.code, ContextOverflowError.isInstance(error.cause), fake.requests.length]).toEqual([
      "context_overflow",
      true,
      1,
    ]);
  });

  test("Content Exists Risk is filtered_reply, and a refusal is quoted", async () => {
    expect((await play(run, streamed, [{ status: 400, error: "Content Exists Risk" }])).error.code).toBe(
      "filtered_reply",
    );
    const { error } = await play(run, streamed, [{ fields: { refusal: "An image was blocked" } }]);
    expect(error).toMatchObject({ code: "filtered_reply", message: expect.stringContaining("An image was blocked") });
  });

  test("a leading <think> block is reasoning", async () => {
    const { messages, events } = await play(run, streamed, ["\n<think>count</think>\n\nseven"]);
    expect(messages[1]).toMatchObject({ content: "seven", additional_kwargs: { reasoning_content: "count" } });
    expect(events.flatMap(({ type, text }) => (type === "text" ? text : [])).join("")).toBe(streamed ? "seven" : "");
  });

  test.each([
    ["a fenced call", { text: `Like this:\n\`\`\`xml\n${CALL}\n\`\`\`` }],
    ["a call in a tilde fence in a list", { text: `1. Write:\n   ~~~\n   ${CALL}\n   ~~~\nDone.` }],
    ["a call in double backticks", { text: `Write \`\`${CALL}\`\`.` }],
    ["the start of a tag", { text: " <thin" }],
    ["<think> after separate reasoning", { reasoning: "Show it.", text: "<think>a</think>b" }],
  ])("an answer with %s is returned", async (_, step) => {
    expect((await play(run, streamed, [step])).answer).toBe(step.text);
  });

  test("a call after a code block, or in one that is not closed, is still a leak", async () => {
    const { answer } = await play(run, streamed, [`\`\`\`\ncode\n\`\`\`\n${CALL}`, `\`\`\`\n${CALL}`, "ok"]);
    expect(answer).toBe("ok");
  });

  test.each([
    ["an unknown first field", `x-trace: 1\n\n${ANSWER}`],
    ["an unknown field that holds JSON", `${event({ role: "assistant" })}meta: {"region":"a"}\n${ANSWER}`],
    ["an event of another name", `event: status\ndata: {"message":"queued"}\n\n${ANSWER}`],
  ])("a stream with %s is read", async (_, body) => {
    expect((await play(run, streamed, [{ body }])).answer).toBe("ok");
  });

  test("an empty first chunk does not hide the model's name", async () => {
    const last = {
      id: "c1",
      model: "m",
      provider: "p",
      choices: [{ delta: { content: "ok" }, finish_reason: "stop" }],
    };
    const body = `data: {"id":"","model":"","choices":[]}\n\ndata: ${JSON.stringify(last)}\n\n`;
    const { messages } = await play(run, streamed, [{ body }]);
    expect(messages[1].response_metadata).toMatchObject({ model_name: "m", completion_id: "c1", provider: "p" });
  });

  test("a raw newline 3,000 characters into the arguments is shown in the result", async () => {
    const { results } = await play(run, streamed, [calls(["add", `{"a":"${"x".repeat(3000)}before\nafter"}`]), "ok"]);
    expect(results[0].content).toMatch(/The fault is the "\\n" at character 3013: …x+before\nafter/);
  });
});

test("however a reply is split, its <think> block is read the same", () => {
  const piece = fc.constantFrom("<think>", "</think>", "<", "</th", "think>", " ", "\n", "a");
  const read = (tokens) => {
    const said = { text: "", reasoning: "" };
    const tags = new ThinkTags((type, text) => (said[type] += text));
    for (const token of tokens) tags.add(token);
    tags.end();
    return said;
  };
  fc.assert(
    fc.property(fc.array(piece, { maxLength: 7 }), (pieces) => {
      const whole = pieces.join("");
      const [, reasoning = "", text = whole] = /^\s*<think>(.*?)(?:<\/think>\s*|$)(.*)/s.exec(whole) ?? [];
      expect([read(pieces), read([whole]), read(whole)]).toEqual(Array(3).fill({ reasoning, text }));
    }),
    seeded(500),
  );
});

test.each([
  ["insufficient_system_resource", "broken_reply"],
  ["MAX_TOKENS", "cut_reply"],
  ["SAFETY", "filtered_reply"],
  ["COMPLETE", undefined],
  ["", undefined],
])("another provider's ending %j gives %s", (reason, code) => {
  expect(findOtherFault(reason, "text", [])?.code).toBe(code);
});

test("readWholeReply gives a step that the fake server sends again, and an error beside text as an error", async () => {
  const step = {
    text: "Hi",
    calls: [{ id: "a", name: "f", args: "{" }],
    serverToolCalls: [{ step: 0 }],
    fields: { title: "T" },
    logprobs: [{ token: "Hi" }],
    finishReason: "length",
  };
  const broken = JSON.stringify({ choices: [{ message: { content: "half" }, error: { message: "lost" } }] });
  const { fake } = await serve([step, step, { body: broken }]);
  const read = (stream) =>
    readWholeReply(
      { baseURL: fake.url, apiKey: "k" },
      { model: "deepseek-flash", messages: [user()], stream },
      new AbortController().signal,
    );
  expect([await read(false), await read(true), await read(false)]).toEqual([
    step,
    step,
    { status: 200, error: "lost" },
  ]);
});
