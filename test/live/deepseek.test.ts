// npm run test:live. It needs DEEPSEEK_API_KEY, in the shell or in .env, and costs some ten thousand tokens.
import { SafeChatDeepSeek, add, multiply, openEndpoint } from "deepseek-tool-loop";
import { z } from "zod";
import { LOOPS, MODES, QUESTION, toolOf } from "../helpers.js";
import { CLI, node } from "../processes.js";

const TIMEOUT = 5 * 60_000;
// 32 by 32 pixels, all red.
const RED =
  "iVBORw0KGgoAAAANSUhEUgAAACAAAAAgAQMAAABJtOi3AAAAA1BMVEX/AAAZ4gk3AAAADElEQVR42mNgGNwAAACgAAGO+7G0AAAAAElFTkSuQmCC";
let model;

beforeAll(async () => {
  const { live, settings } = await openEndpoint();
  if (!live) throw new Error("Set DEEPSEEK_API_KEY to run the live tests.");
  model = new SafeChatDeepSeek(settings);
});

test.each(MODES)(
  "the article's question, then another (%s)",
  async (_, run, streamed) => {
    const system = "Use the tools for all arithmetic.";
    const options = { model, system, tools: [multiply, add], onEvent: streamed ? () => {} : undefined };
    const first = await run({ ...options, messages: QUESTION });
    const results = first.messages.filter(({ type }) => type === "tool").map(({ content }) => content);
    expect(results).toEqual(expect.arrayContaining(["6", "15"]));
    expect((await run({ ...options, messages: [...first.messages, "6乘15等于多少？"] })).answer).toContain("90");
  },
  TIMEOUT,
);

test(
  "withStructuredOutput",
  async () => {
    const year = model.withStructuredOutput(z.object({ year: z.int() }));
    expect(await year.invoke("The year is 1984.")).toEqual({ year: 1984 });
  },
  TIMEOUT,
);

test.each(LOOPS)(
  "output, with thinking on (%s)",
  async (_, run) => {
    const options = { model, tools: [multiply], output: z.object({ product: z.int() }) };
    const { output, messages } = await run({ ...options, messages: "Use the tool for 123 times 456." });
    expect(output).toEqual({ product: 56088 });
    expect(messages[1].additional_kwargs.reasoning_content).toBeTruthy();
  },
  TIMEOUT,
);

test.each(LOOPS)(
  "the model sees an image in a result (%s)",
  async (_, run) => {
    const photo = toolOf("take_photo", () => [{ type: "image", data: RED, mimeType: "image/png" }]);
    const { answer } = await run({ model, tools: [photo], messages: "Take a photo, and name its colour in English." });
    expect(answer).toMatch(/red/i);
  },
  TIMEOUT,
);

test.each(LOOPS)(
  "a server tool runs, and what it read is there in the next turn (%s)",
  async (_, run) => {
    const options = { model, tools: [{ type: "deepseek_read_url" }] };
    const first = await run({ ...options, messages: "Read https://example.com and say only that you have." });
    expect(first.messages[1].additional_kwargs.server_tool_calls.length).toBeGreaterThan(0);
    expect((await run({ ...options, messages: [...first.messages, "What was its title?"] })).answer).toMatch(
      /Example Domain/i,
    );
  },
  TIMEOUT,
);

test(
  "compare with a question",
  async () => {
    const { code, stdout } = await node([CLI, "compare", QUESTION]);
    expect([code, stdout]).toEqual([0, expect.stringMatching(/: same/)]);
  },
  TIMEOUT,
);

test.each([2, 3, 4, 5, 8])(
  "lesson %i",
  async (number) => {
    const { code, stdout } = await node(["scripts/lesson.mjs", String(number), "--solved"]);
    expect([code, stdout]).toEqual([0, expect.stringMatching(/^✓/m)]);
  },
  TIMEOUT,
);
