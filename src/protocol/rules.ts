import { type Problem, type Rule, checkMessages } from "../messages/check.js";
import { DEFAULT_MODEL } from "./connection.js";
import { type Fields, asArray, asRecord } from "../support/json.js";
import { forcesTool, isThinking, toolNames } from "./request-body.js";
import { findBadToolName } from "./tool-names.js";

export const DEEPSEEK_MODELS = [DEFAULT_MODEL, "deepseek-v4-pro"];

/** DeepSeek's own words, where they are known. People search for these. */
const WORDS: Partial<Record<Rule, (problem: Problem) => string>> = {
  missing_reasoning: () => "The `reasoning_content` in the thinking mode must be passed back to the API.",
  orphan_result: () => "Messages with role 'tool' must be a response to a preceding message with 'tool_calls'",
  missing_result: () =>
    "An assistant message with 'tool_calls' must be followed by tool messages responding to each 'tool_call_id'. (insufficient tool messages following tool_calls message)",
  duplicate_id: ({ id, index }) => `Duplicate value for 'tool_call_id' of ${id} in message[${index}]`,
};

/** Why DeepSeek would answer this request with a 400, if it would. */
export function findRefusal(request: Fields, models: readonly string[]): string | undefined {
  if (!models.includes(request.model as string)) {
    return `The supported API model names are ${models.join(", ")}, but you passed ${String(request.model)}.`;
  }
  if (request.stream_options && request.stream !== true) return "stream_options should be set along with stream = true";
  const thinking = isThinking(request);
  if (thinking && forcesTool(request)) return "Thinking mode does not support this tool_choice";
  const messages = asArray(request.messages);
  const roleless = messages.findIndex((message) => typeof asRecord(message).role !== "string");
  if (roleless >= 0) return `messages[${roleless}]: missing field \`role\``;
  const tools = toolNames(request);
  const [problem] = checkMessages(messages, { thinking, tools: tools.length > 0 });
  if (problem) return WORDS[problem.rule]?.(problem) ?? `messages[${problem.index}]: ${problem.message}`;
  return findBadToolName(tools);
}
