import type { ModelProfile } from "@langchain/core/language_models/profile";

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
