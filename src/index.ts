export { show, showGraph } from "./display/notebook.js";
export { type Endpoint, openEndpoint } from "./endpoint.js";
export { type GraphOptions, createGraph, runGraph } from "./loops/graph.js";
export { runManual } from "./loops/manual.js";
export type { Approve, LoopEvent, RunOptions, RunResult } from "./loops/options.js";
export { type CheckOptions, type Problem, type Rule, checkMessages } from "./messages/check.js";
export { repairMessages } from "./messages/repair.js";
export {
  SafeChatDeepSeek,
  type SafeChatDeepSeekCallOptions,
  type SafeChatDeepSeekInput,
} from "./model/safe-chat-deepseek.js";
export { type ErrorCode, ToolLoopError } from "./errors.js";
export { add, multiply } from "./tutorial/tools.js";
