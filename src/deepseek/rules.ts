import { type Problem, type Rule, checkMessages } from "../messages/check.js";
import { type Fields, asArray, asRecord, asString } from "../support/json.js";
import { chosenTool, forcesTool, functionsOf, hasTools, isServerTool, isThinking, toolNames } from "./api-types.js";
import { DEEPSEEK_MODELS, MAX_OUTPUT_TOKENS, MODEL_ALIASES, canSee, profileOf } from "./models.js";
import { findBadToolName } from "./tool-names.js";

const MAX_STOP_SEQUENCES = 16;
const MAX_IMAGES = 600;

/** DeepSeek's own words, where they are known. People search for these. */
const WORDS: Partial<Record<Rule, (problem: Problem) => string>> = {
  missing_reasoning: () => "The `reasoning_content` in the thinking mode must be passed back to the API.",
  orphan_result: () => "Messages with role 'tool' must be a response to a preceding message with 'tool_calls'",
  missing_result: () =>
    "An assistant message with 'tool_calls' must be followed by tool messages responding to each 'tool_call_id'. (insufficient tool messages following tool_calls message)",
  duplicate_id: ({ id, index }) => `Duplicate value for 'tool_call_id' of ${id} in message[${index}]`,
};

/** What a request says that bears on its messages. */
export const checkOptionsOf = (request: Fields) => ({
  thinking: isThinking(request),
  tools: hasTools(request),
  images: canSee(request.model),
});

/** Why DeepSeek would answer this request with a 400, if it would. */
export function findRefusal(request: Fields, models?: readonly string[]): string | undefined {
  if (!(models ?? [...DEEPSEEK_MODELS, ...MODEL_ALIASES]).includes(request.model as string)) {
    return `The supported API model names are ${(models ?? DEEPSEEK_MODELS).join(", ")}, but you passed ${String(request.model)}.`;
  }
  const messages = asArray(request.messages);
  const roleless = messages.findIndex((message) => typeof asRecord(message).role !== "string");
  if (roleless >= 0) return `messages[${roleless}]: missing field \`role\``;
  const [badField] = checkFields(request);
  if (badField) return badField;
  const [problem] = checkMessages(messages, checkOptionsOf(request));
  return problem && (WORDS[problem.rule]?.(problem) ?? `messages[${problem.index}]: ${problem.message}`);
}

const isOutside = (value: unknown, least: number, most: number) =>
  value != null && !(typeof value === "number" && value >= least && value <= most);

/** What DeepSeek would refuse in a request, apart from its model and its messages. */
export function checkFields(request: Fields): string[] {
  const { model, stream, max_tokens: maxTokens, temperature, stop, reasoning_effort: effort } = request;
  const names = toolNames(request);
  const rootless = functionsOf(request).find(({ parameters: schema }) => schema && asRecord(schema).type !== "object");
  const images = asArray(request.messages)
    .flatMap((message) => asArray(asRecord(message).content))
    .filter((part) => asRecord(part).type === "image_url");
  const chosen = chosenTool(request);
  return [
    request.stream_options && stream !== true && "stream_options should be set along with stream = true",
    isThinking(request) && forcesTool(request) && "Thinking mode does not support this tool_choice",
    chosen && !names.includes(chosen) && `tool_choice names "${chosen}", which is not a function in tools.`,
    findBadToolName(names),
    rootless && `The parameters of ${asString(rootless.name)} must be a JSON Schema of type "object".`,
    model === "deepseek-v4-pro" && asArray(request.tools).some(isServerTool) && `${model} has no server tools.`,
    profileOf(model) &&
      !/^(text|json_object)?$/.test(asString(asRecord(request.response_format).type)) &&
      "This response_format type is unavailable now",
    isOutside(maxTokens, 1, MAX_OUTPUT_TOKENS) && `max_tokens must be 1 to ${MAX_OUTPUT_TOKENS}.`,
    isOutside(temperature, 0, 2) && "temperature must be 0 to 2.",
    isOutside(request.n, 1, 1) && "n must be 1.",
    asArray(stop).length > MAX_STOP_SEQUENCES && `stop takes at most ${MAX_STOP_SEQUENCES} entries.`,
    effort != null && typeof effort !== "string" && "reasoning_effort must be a string.",
    request.thinking != null &&
      !/^(enabled|disabled)$/.test(asString(asRecord(request.thinking).type)) &&
      'thinking.type must be "enabled" or "disabled".',
    images.length > MAX_IMAGES && `A request may hold at most ${MAX_IMAGES} images.`,
  ].filter((each): each is string => typeof each === "string" && each !== "");
}
