export {
  SafeChatDeepSeek,
  type SafeChatDeepSeekCallOptions,
  type SafeChatDeepSeekInput,
} from "./deepseek/safe-chat-deepseek.js";
export { show, showGraph } from "./display/notebook.js";
export { type Endpoint, openEndpoint } from "./endpoint.js";
export { type ErrorCode, ToolLoopError } from "./errors.js";
export { type GraphOptions, type LoopGraph, createGraph } from "./loops/create-graph.js";
export { runManual } from "./loops/manual.js";
export type { MessageInput, Prepare, Progress, RunOptions, RunResult } from "./loops/options.js";
export { runGraph } from "./loops/run-graph.js";
export { type CheckOptions, type Problem, type Rule, checkMessages } from "./messages/check.js";
export { repairMessages } from "./messages/repair.js";
export { keepWithin } from "./messages/tokens.js";
export type { ApprovalRequest, CallOf, ValidCall } from "./tools/call-types.js";
export type { Approve, LoopEvent, RunConfig, Verdict } from "./tools/guard.js";
export { add, multiply } from "./tutorial/tools.js";
