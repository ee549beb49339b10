// The graph that langgraph.json serves. Put your own tools here.
import { SafeChatDeepSeek } from "../deepseek/safe-chat-deepseek.js";
import { openEndpoint } from "../endpoint.js";
import { createGraph } from "../loops/create-graph.js";
import { add, multiply } from "./tools.js";

const model = new SafeChatDeepSeek((await openEndpoint()).settings);

export const graph = createGraph({ model, tools: [multiply, add], approve: "interrupt" });
