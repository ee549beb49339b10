export { show, showGraph } from "./display/notebook.js";
export { type Endpoint, openEndpoint } from "./endpoint.js";
export { type GraphOptions, type LoopGraph, createGraph } from "./loops/graph/create-graph.js";
export { runGraph } from "./loops/graph/run-graph.js";
export { runManual } from "./loops/manual.js";
export { type CheckOptions, type Problem, type Rule, checkMessages } from "./messages/check.js";
export { repairMessages } from "./messages/repair.js";
export {
  SafeChatDeepSeek,
  type SafeChatDeepSeekCallOptions,
  type SafeChatDeepSeekInput,
} from "./model/safe-chat-deepseek.js";
export { type ErrorCode, ToolLoopError } from "./errors.js";
export { keepWithin } from "./steps/keep-within.js";
export type {
  Approve,
  LoopEvent,
  Prepare,
  Progress,
  RunConfig,
  RunOptions,
  RunResult,
  ValidCall,
  Verdict,
} from "./steps/options.js";
export { add, multiply } from "./tutorial/tools.js";
