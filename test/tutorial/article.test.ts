import { HumanMessage } from "@langchain/core/messages";
import { add, multiply } from "deepseek-tool-loop";
import { readFileSync } from "node:fs";
import { plainGraph } from "../../src/tutorial/plain-graph.js";
import { plainLoop } from "../../src/tutorial/plain-loop.js";
import { MODES, QUESTION, play, serve, toolOf } from "../helpers.js";

test.each(["3乘2等于多少？", QUESTION])("every loop holds the same conversation: %s", async (question) => {
  const { model } = await serve();
  const tools = [multiply, add];
  const messages = await plainLoop(model, tools, [new HumanMessage(question)]);
  expect(messages).toMatchSnapshot();
  expect((await plainGraph(model, tools).invoke({ messages: [question] })).messages).toBeSameConversation(messages);
  for (const [, run, streamed] of MODES) {
    expect((await play(run, streamed, undefined, { messages: question })).messages).toBeSameConversation(messages, {
      reasoning: true,
    });
  }
});

test.each(MODES)("a broken multiply gives a wrong answer (%s)", async (_, run, streamed) => {
  const tools = [toolOf("multiply", ({ a, b }) => a + b), add];
  expect((await play(run, streamed, undefined, { messages: QUESTION, tools })).answer).toBe("3 × 2 = 5，11 + 4 = 15。");
});

test.each(["first-script.ts", "second-script.ts", "plain-loop.ts", "plain-graph.ts"])(
  "%s imports only packages, so it can be pasted into another project",
  (file) => expect(readFileSync(`src/tutorial/${file}`, "utf8")).not.toMatch(/from "\./),
);
