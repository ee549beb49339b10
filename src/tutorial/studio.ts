// The graph that langgraph.json serves. Put your own tools here.
import { openEndpoint } from "../endpoint.js";
import { createGraph } from "../loops/graph/create-graph.js";
import { SafeChatDeepSeek } from "../model/safe-chat-deepseek.js";
import { add, multiply } from "./tools.js";

const model = new SafeChatDeepSeek((await openEndpoint()).settings);

export const graph = createGraph({ model, tools: [multiply, add], approve: "interrupt" });
