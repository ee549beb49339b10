import { type Problem, type Rule, checkMessages } from "../messages/check.js";
import { asArray, asRecord, isRecord } from "../support/json.js";
import {
  type ChatRequest,
  type JsonSchema,
  type RequestSettings,
  chosenTool,
  findBadShape,
  forcesTool,
  functionsOf,
  hasTools,
  isServerTool,
  isThinking,
  toolNames,
} from "./api-types.js";
import { DEEPSEEK_MODELS, MAX_OUTPUT_TOKENS, MODEL_ALIASES, canSee, profileOf } from "./models.js";
import { findBadToolName } from "./tool-names.js";

const MAX_STOP_SEQUENCES = 16;
const MAX_IMAGES = 600;
export const MAX_BODY_BYTES = 48 * 2 ** 20;

/** DeepSeek's own words, where they are known. People search for these. */
const WORDS: Partial<Record<Rule, (problem: Problem) => string>> = {
  missing_reasoning: () => "The `reasoning_content` in the thinking mode must be passed back to the API.",
  orphan_result: () => "Messages with role 'tool' must be a response to a preceding message with 'tool_calls'",
  missing_result: () =>
    "An assistant message with 'tool_calls' must be followed by tool messages responding to each 'tool_call_id'. (insufficient tool messages following tool_calls message)",
  duplicate_id: ({ id, index }) => `Duplicate value for 'tool_call_id' of ${id} in message[${index}]`,
};

/** What a request says that bears on its messages. */
export const checkOptionsOf = (request: RequestSettings) => ({
  thinking: isThinking(request),
  tools: hasTools(request),
  images: canSee(request.model),
});

/** Why DeepSeek would answer this request with a 400, if it would. `isBeta`: whether it went to `/beta`, if that is known. */
export function findRefusal(request: ChatRequest, models?: readonly string[], isBeta?: boolean): string | undefined {
  if (!(models ?? [...DEEPSEEK_MODELS, ...MODEL_ALIASES]).includes(request.model)) {
    return `The supported API model names are ${(models ?? DEEPSEEK_MODELS).join(", ")}, but you passed ${request.model}.`;
  }
  const messages = asArray(request.messages);
  const roleless = messages.findIndex((message) => typeof asRecord(message).role !== "string");
  if (roleless >= 0) return `messages[${roleless}]: missing field \`role\``;
  const [badField] = checkFields(request, isBeta);
  if (badField) return badField;
  const [problem] = checkMessages(messages, checkOptionsOf(request));
  return problem && (WORDS[problem.rule]?.(problem) ?? `messages[${problem.index}]: ${problem.message}`);
}

const isOutside = (value: unknown, least: number, most: number) =>
  value != null && !(typeof value === "number" && value >= least && value <= most);

/** What DeepSeek would refuse in a request, apart from its model and the order and content of its messages. */
export function checkFields(request: RequestSettings, isBeta?: boolean): string[] {
  const badShape = findBadShape(request);
  if (badShape) return [badShape];
  const { model, stream, max_tokens: maxTokens, temperature, stop, reasoning_effort: effort, thinking } = request;
  const messages = asArray(request.messages).map(asRecord);
  const images = messages
    .flatMap(({ content }) => asArray(content))
    .filter((part) => asRecord(part).type === "image_url");
  const prefixed = messages.findIndex(({ prefix }) => prefix === true);
  const format = request.response_format?.type ?? "text";
  return [
    request.stream_options && stream !== true && "stream_options should be set along with stream = true",
    ...checkTools(request, isBeta),
    profileOf(model) && !/^(text|json_object)$/.test(format) && "This response_format type is unavailable now",
    isOutside(maxTokens, 1, MAX_OUTPUT_TOKENS) && `max_tokens must be 1 to ${MAX_OUTPUT_TOKENS}.`,
    isOutside(temperature, 0, 2) && "temperature must be 0 to 2.",
    isOutside(request.n, 1, 1) && "n must be 1.",
    asArray(stop).length > MAX_STOP_SEQUENCES && `stop takes at most ${MAX_STOP_SEQUENCES} entries.`,
    effort != null && typeof effort !== "string" && "reasoning_effort must be a string.",
    thinking != null && !/^(enabled|disabled)$/.test(thinking.type) && 'thinking.type must be "enabled" or "disabled".',
    images.length > MAX_IMAGES && `A request may hold at most ${MAX_IMAGES} images.`,
    prefixed >= 0 && isBeta === false && "prefix needs a base URL that ends in /beta.",
    prefixed >= 0 &&
      (prefixed < messages.length - 1 || messages[prefixed]!.role !== "assistant") &&
      "prefix may stand only on the last message, which must be an assistant message.",
  ].filter((each): each is string => typeof each === "string" && each !== "");
}

function checkTools(request: RequestSettings, isBeta: boolean | undefined): unknown[] {
  const { model, tool_choice: choice } = request;
  const [functions, names, chosen] = [functionsOf(request), toolNames(request), chosenTool(request)];
  const rootless = functions.find(({ parameters }) => parameters && parameters.type !== "object");
  const served = (request.tools ?? []).filter(isServerTool).map(({ type }) => type);
  const clashesWithServed =
    request.response_format?.type === "json_object" || request.logprobs || request.top_logprobs != null;
  const isStrict = functions.some(({ strict }) => strict);
  return [
    forcesTool(request) && isThinking(request) && "Thinking mode does not support this tool_choice",
    forcesTool(request) &&
      request.safety_check?.level === "high" &&
      'safety_check at the level "high" refuses a forced tool.',
    chosen && !names.includes(chosen) && `tool_choice names "${chosen}", which is not a function in tools.`,
    isServerTool(choice) && "tool_choice cannot force a server tool.",
    findBadToolName(names),
    rootless && `The parameters of ${rootless.name} must be a JSON Schema of type "object".`,
    served.length > 0 && model === "deepseek-v4-pro" && `${model} has no server tools.`,
    new Set(served).size < served.length && "A server tool is declared twice.",
    served.length > 0 && clashesWithServed && "Server tools cannot be used with json_object or logprobs.",
    // Outside /beta, recorded traffic shows that `strict` is accepted, on any schema.
    isStrict && isBeta && !functions.every(({ strict }) => strict) && "strict must be true on every function.",
    ...(isStrict && isBeta ? functions.map(({ name, parameters }) => findLooseness(parameters, name)) : []),
  ];
}

/** What a strict schema may not have: an optional key, or `minLength`. */
function findLooseness(schema: JsonSchema | undefined, name: string): string | undefined {
  if (!isRecord(schema)) return undefined;
  const { properties = {}, required = [], items, anyOf = [], $defs = {} } = schema;
  const optional = Object.keys(properties).find((key) => !required.includes(key));
  if (optional) return `The strict schema of ${name} has the optional key "${optional}".`;
  if ("minLength" in schema) return `The strict schema of ${name} has minLength.`;
  const inner = [...Object.values(properties), items, ...anyOf, ...Object.values($defs as Record<string, JsonSchema>)];
  return inner.map((each) => findLooseness(each, name)).find(Boolean);
}
