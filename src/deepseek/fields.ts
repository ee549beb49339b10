import { invalidOptions } from "../errors.js";
import { type Fields, asRecord } from "../support/json.js";

const words = (text: string) => new Set(text.split(/\s+/));

const FIELDS = words(`model modelName apiKey configuration baseUrl timeout maxRetries retryDelay maxConcurrency
  onFailedAttempt dialect thinking reasoningEffort reasoning temperature topP frequencyPenalty presencePenalty n logitBias
  logprobs topLogprobs maxTokens maxCompletionTokens stop stopSequences user modelKwargs streaming streamUsage
  disableStreaming supportsStrictToolCalling audio modalities service_tier promptCacheKey promptCacheRetention
  verbosity outputVersion cache callbacks callbackManager tags metadata verbose name`);
const CONFIGURATION = words(`baseURL apiKey timeout maxRetries defaultHeaders defaultQuery fetch fetchOptions
  organization project dangerouslyAllowBrowser`);

const CALL_OPTIONS = words(`temperature topP top_p maxTokens max_tokens logprobs topLogprobs user_id safety_check title
  modelKwargs thinking reasoning reasoningEffort reasoning_effort onEvent maxRetries keepInvalidCalls
  tool_choice parallel_tool_calls response_format stream_options`);
const MODEL_ONLY = words(`model modelName apiKey configuration baseUrl dialect streaming retryDelay onFailedAttempt
  frequencyPenalty presencePenalty logitBias maxCompletionTokens stopSequences`);
const REQUEST_OPTIONS = words("headers query timeout maxRetries");
const REASONING = words("effort");

const loosely = (name: string) => name.toLowerCase().replaceAll("_", "");

/** A key that is unset, or a switch that is off, asks for nothing. */
function refuseOthers(given: unknown, known: Set<string>, prefix: string, advice: (key: string) => string): void {
  for (const [key, value] of Object.entries(asRecord(given))) {
    if (value == null || known.has(key) || (value === false && /^(zdr|use|__)/.test(key))) continue;
    throw invalidOptions(`SafeChatDeepSeek does not support ${prefix}${key}. ${advice(key)}`);
  }
}

const listing = (known: Set<string>) => () => `It takes ${[...known].join(", ")} there.`;

function adviseOnField(key: string): string {
  const alike = (names: Set<string>) => [...names].find((name) => loosely(name) === loosely(key));
  const [nested, own] = [alike(CONFIGURATION), alike(FIELDS)];
  if (own && own !== "baseUrl") return `Did you mean ${own}?`;
  return nested
    ? `Did you mean configuration.${nested}?`
    : "Leave it out, or put a field for the server in modelKwargs.";
}

/** Refuses by name each field that would have no effect. */
export function checkModelFields(given: object): void {
  const fields = given as Fields;
  refuseOthers(fields, FIELDS, "", adviseOnField);
  refuseOthers(fields.configuration, CONFIGURATION, "configuration.", listing(CONFIGURATION));
  checkThinking(fields);
  const extra = asRecord(fields.modelKwargs);
  if ((fields.n ?? extra.n ?? 1) !== 1) throw invalidOptions("DeepSeek gives one reply a request. Leave n out.");
  if (extra.messages) throw invalidOptions("modelKwargs.messages would replace the history. Leave it out.");
  if (extra.stream) throw invalidOptions("modelKwargs.stream has no effect. Set streaming: true.");
}

/** The user and LangGraph add their own keys to a config. `userId` is a likely one, so it is not taken for `user_id`. */
const BY_LOOSE_NAME = new Map(
  [...CALL_OPTIONS, ...MODEL_ONLY]
    .filter((name) => name !== "user_id")
    .map((name) => [loosely(name), name] as const)
    // Of two spellings, such as topP and top_p, the advice names the first.
    .toReversed(),
);

/** The same for a call. It refuses only a field of the constructor, or one of our options in another spelling. */
export function checkCallOptions(options: Fields): void {
  for (const key in options) {
    const name = options[key] == null || CALL_OPTIONS.has(key) ? undefined : BY_LOOSE_NAME.get(loosely(key));
    if (name === undefined) continue;
    const advice = MODEL_ONLY.has(name) ? `Give ${name} to the constructor.` : `Did you mean ${name}?`;
    throw invalidOptions(`SafeChatDeepSeek has no call option ${key}. ${advice}`);
  }
  refuseOthers(options.options, REQUEST_OPTIONS, "the call option options.", listing(REQUEST_OPTIONS));
  checkThinking(options);
}

function checkThinking({ thinking, reasoning }: Fields): void {
  refuseOthers(reasoning, REASONING, "reasoning.", listing(REASONING));
  if (thinking == null || typeof thinking === "boolean" || typeof asRecord(thinking).type === "string") return;
  throw invalidOptions(`thinking must be true, false or { type }, not ${JSON.stringify(thinking)}.`);
}
