import { createInterface } from "node:readline/promises";
import { SafeChatDeepSeek, ToolLoopError, openEndpoint } from "deepseek-tool-loop";
import { createAssistant } from "./assistant.js";
import { tools } from "./tools.js";

// A model's text could hold escape sequences, which a terminal would obey.
const print = (text: string) => console.log(text.replace(/(?![\n\t])\p{Cc}/gu, ""));

const model = new SafeChatDeepSeek((await openEndpoint()).settings);
const ask = createAssistant(model, tools);

process.stdout.write("> ");
for await (const question of createInterface({ input: process.stdin })) {
  try {
    if (question.trim()) print(await ask("me", question));
  } catch (error) {
    if (!(error instanceof ToolLoopError)) throw error;
    print(error.message);
  }
  process.stdout.write("> ");
}
