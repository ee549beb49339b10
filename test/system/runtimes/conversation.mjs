// The article's conversation, streamed, on both loops. It uses web APIs alone, so any runtime can run it.
import { SafeChatDeepSeek, add, multiply, runGraph, runManual } from "deepseek-tool-loop";
import { formatMessages, startFakeDeepSeek } from "deepseek-tool-loop/testing";

export async function converse(settings) {
  const runs = [];
  for (const run of [runManual, runGraph]) {
    const tokens = [];
    const { messages } = await run({
      model: new SafeChatDeepSeek({ ...settings, maxRetries: 0 }),
      tools: [multiply, add],
      messages: "3乘2等于多少？11加4等于多少?",
      onEvent: (event) => event.type === "text" && tokens.push(event.text),
    });
    runs.push({ transcript: formatMessages(messages), streamed: tokens.join("") });
  }
  return runs;
}

/** Against the server at `baseURL`, and then against the runtime's own fake server. */
export async function converseTwice(baseURL) {
  const fake = await startFakeDeepSeek();
  const runs = [...(await converse({ configuration: { baseURL } })), ...(await converse(fake.settings))];
  await fake.close();
  return runs;
}
