import type { ModelProfile } from "@langchain/core/language_models/profile";
import { type Fields, asRecord } from "../support/json.js";

export const MAX_OUTPUT_TOKENS = 393_216;

/** The names that the API lists. */
export const DEEPSEEK_MODELS = ["deepseek-flash", "deepseek-v4-pro"];
/** Not listed, but still served. */
export const MODEL_ALIASES = ["deepseek-v4-flash"];

const profile = (imageInputs: boolean, reasoningOutput = true): ModelProfile => ({
  maxInputTokens: 1_000_000,
  maxOutputTokens: MAX_OUTPUT_TOKENS,
  imageInputs,
  imageUrlInputs: imageInputs,
  imageToolMessage: imageInputs,
  pdfInputs: false,
  audioInputs: false,
  videoInputs: false,
  imageOutputs: false,
  audioOutputs: false,
  videoOutputs: false,
  reasoningOutput,
  toolCalling: true,
  // To LangChain this means `json_schema`, which DeepSeek refuses.
  structuredOutput: false,
});

const PROFILES = new Map<unknown, ModelProfile>([
  ["deepseek-flash", profile(true)],
  ["deepseek-v4-flash", profile(true)],
  ["deepseek-v4-pro", profile(false)],
  ["deepseek-reasoner", profile(false)],
  ["deepseek-chat", profile(false, false)],
]);

/** Undefined for a model of another server. */
export const profileOf = (model: unknown) => PROFILES.get(model);

/** Another server's model is sent images, and the server decides. */
export const canSee = (model: unknown) => profileOf(model)?.imageInputs !== false;

/** Ollama is known by its port, its host, or the tag in a model's name, as in "qwen3:8b". */
export const isOllama = (baseURL: string, model: unknown) =>
  /^\w+:\/\/([^/]*:11434|([^/]*\.)?ollama(\.com)?(:\d+)?)(\/|$)/.test(baseURL) ||
  /^[^/]+:|^hf\.co\//.test(String(model));

const isBailian = (baseURL: string) => /^https:\/\/[^/]*\.aliyuncs\.com(\/|$)/.test(baseURL);

/** Other servers ignore `thinking`. These fields say the same in their words. */
export function thinkingSwitch(baseURL: string, params: Fields): Fields | undefined {
  const { type } = asRecord(params.thinking);
  if (type === undefined) return undefined;
  if (isBailian(baseURL)) return { enable_thinking: params.enable_thinking ?? type === "enabled" };
  const ollama = isOllama(baseURL, params.model);
  if (type === "disabled") return ollama || !profileOf(params.model) ? { reasoning_effort: "none" } : undefined;
  return ollama ? { reasoning_effort: params.reasoning_effort ?? "high" } : undefined;
}
