// npm start: the tutorial's two-part question, through both guarded loops.
import { SafeChatDeepSeek } from "../deepseek/safe-chat-deepseek.js";
import { describeMessages, printable } from "../display/transcript.js";
import { openEndpoint } from "../endpoint.js";
import { ToolLoopError } from "../errors.js";
import { runManual } from "../loops/manual.js";
import { runGraph } from "../loops/run-graph.js";
import { add, multiply } from "./tools.js";

try {
  const endpoint = await openEndpoint({ offline: process.argv.includes("--offline") });
  const model = new SafeChatDeepSeek(endpoint.settings);

  for (const [title, run] of [
    ["The manual loop", runManual],
    ["The LangGraph version", runGraph],
  ] as const) {
    const { messages } = await run({ model, tools: [multiply, add], messages: "3乘2等于多少？11加4等于多少?" });
    console.log(`\n${title}\n${describeMessages(messages)}`);
  }
} catch (error) {
  if (!(error instanceof ToolLoopError)) throw error;
  console.error(printable(error.message));
  process.exitCode = 1;
}
