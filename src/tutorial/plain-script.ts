// Runs the plain loop, or the plain graph when the first argument is "graph".
import { HumanMessage } from "@langchain/core/messages";
import { SafeChatDeepSeek, add, multiply, openEndpoint, show } from "deepseek-tool-loop";
import { plainGraph } from "./plain-graph.js";
import { plainLoop } from "./plain-loop.js";

const llm = new SafeChatDeepSeek((await openEndpoint()).settings);
const tools = [multiply, add];
const question = [new HumanMessage("3乘2等于多少？11加4等于多少?")];

const messages =
  process.argv[2] === "graph"
    ? (await plainGraph(llm, tools).invoke({ messages: question })).messages
    : await plainLoop(llm, tools, question);
console.log(show(messages));
