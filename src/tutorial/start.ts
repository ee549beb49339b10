// npm start: the tutorial's two-part question, through both guarded loops.
import { SafeChatDeepSeek } from "../deepseek/safe-chat-deepseek.js";
import { describeMessages, printable } from "../display/transcript.js";
import { openEndpoint } from "../endpoint.js";
import { ToolLoopError } from "../errors.js";
import { runManual } from "../loops/manual.js";
import { runGraph } from "../loops/run-graph.js";
import { add, multiply } from "./tools.js";

const { argv, env } = process;
const locale = /--lang[= ](\S+)/.exec(argv.join(" "))?.[1] ?? (env.LC_ALL || env.LC_MESSAGES || env.LANG || "");
const isChinese = /^zh/i.test(locale);
const LABELS: Record<string, string> = { user: "用户      ", assistant: "模型      ", tool: "工具      " };
const inChinese = (transcript: string) =>
  transcript
    .replace(/^(user|assistant|tool) +/gm, (_, role: string) => LABELS[role]!)
    .replace(/(?<=#\d+) asks for/g, " 请求调用");

try {
  const endpoint = await openEndpoint({ offline: argv.includes("--offline"), quiet: isChinese });
  if (isChinese && !endpoint.live)
    console.error("现在由练习模型作答：它只是几条离线规则，不是 DeepSeek。设置 DEEPSEEK_API_KEY 即可改用真实模型。");
  const model = new SafeChatDeepSeek(endpoint.settings);

  for (const [title, run] of [
    [isChinese ? "手写循环" : "The manual loop", runManual],
    [isChinese ? "LangGraph 版本" : "The LangGraph version", runGraph],
  ] as const) {
    const { messages } = await run({ model, tools: [multiply, add], messages: "3乘2等于多少？11加4等于多少?" });
    const transcript = describeMessages(messages);
    console.log(`\n${title}\n${isChinese ? inChinese(transcript) : transcript}`);
  }
} catch (error) {
  if (!(error instanceof ToolLoopError)) throw error;
  console.error(printable(error.message));
  process.exitCode = 1;
}
