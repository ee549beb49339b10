// npm run test:live. It needs DEEPSEEK_API_KEY, in the shell or in .env, and costs a few thousand tokens.
import { SafeChatDeepSeek, add, multiply, openEndpoint } from "deepseek-tool-loop";
import { z } from "zod";
import { MODES, QUESTION } from "../helpers.js";

const MINUTES = 60_000;
let model;

beforeAll(async () => {
  const { live, settings } = await openEndpoint();
  if (!live) throw new Error("Set DEEPSEEK_API_KEY to run the live tests.");
  model = new SafeChatDeepSeek(settings);
});

test.each(MODES)(
  "the article's question, then another (%s)",
  async (_, run, streamed) => {
    const options = { model, tools: [multiply, add], onEvent: streamed ? () => {} : undefined };
    const first = await run({ ...options, messages: [["system", "Use the tools for all arithmetic."], QUESTION] });
    const results = first.messages.filter(({ type }) => type === "tool").map(({ content }) => content);
    expect(results).toEqual(expect.arrayContaining(["6", "15"]));
    expect((await run({ ...options, messages: [...first.messages, "把两个结果相乘。"] })).answer).toContain("90");
  },
  5 * MINUTES,
);

test(
  "structured output",
  async () => {
    expect(await model.withStructuredOutput(z.object({ year: z.int() })).invoke("The year is 1984.")).toEqual({
      year: 1984,
    });
  },
  5 * MINUTES,
);
