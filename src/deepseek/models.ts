// What differs between models, and between the servers that host them.
import type { ModelProfile } from "@langchain/core/language_models/profile";
import { invalidOptions } from "../errors.js";
import type { Fields } from "../support/json.js";
import type { RequestSettings } from "./api-types.js";

export const MAX_OUTPUT_TOKENS = 393_216;

/** The names that the API lists. */
export const DEEPSEEK_MODELS = ["deepseek-flash", "deepseek-v4-pro"];
/** Not listed, but still served. */
export const MODEL_ALIASES = ["deepseek-v4-flash", "deepseek-v4-flash-vision-exp", "deepseek-chat"];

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
  ["deepseek-v4-flash-vision-exp", profile(true)],
  ["deepseek-v4-pro", profile(false)],
  ["deepseek-reasoner", profile(false)],
  ["deepseek-chat", profile(true, false)],
]);

/** Undefined for a model of another server. */
export const profileOf = (model: unknown) => PROFILES.get(model);

/** Another server's model is sent images, and the server decides. */
export const canSee = (model: unknown) => profileOf(model)?.imageInputs !== false;

interface Server {
  /** The hosts and ports that are known to be this server. */
  address?: RegExp;
  /** The fields that switch thinking on or off there. A field that the user set wins. */
  thinking(isOn: boolean, request: RequestSettings): RequestSettings;
  /** It reads `reasoning` in a history, and not `reasoning_content`. */
  readsReasoning?: true;
}

const enableThinking: Server["thinking"] = (isOn, given) => ({ enable_thinking: given.enable_thinking ?? isOn });

const SERVERS = {
  // This is also the default. With a model that DeepSeek does not have, it is some other server that follows OpenAI.
  deepseek: { thinking: (isOn, { model }) => (isOn || profileOf(model) ? {} : { reasoning_effort: "none" }) },
  ollama: {
    address: /:11434$|(^|\.)ollama(\.com)?(:\d+)?$/,
    thinking: (isOn, { reasoning_effort: effort = "high" }) => ({ reasoning_effort: isOn ? effort : "none" }),
    readsReasoning: true,
  },
  vllm: {
    // DeepSeek's chat templates read the first key, and Qwen's the second.
    thinking: (isOn, given) => ({
      chat_template_kwargs: { thinking: isOn, enable_thinking: isOn, ...(given.chat_template_kwargs as Fields) },
    }),
  },
  bailian: { address: /\.aliyuncs\.com$/, thinking: enableThinking },
  siliconflow: { address: /(^|\.)siliconflow\.(cn|com)$/, thinking: enableThinking },
  openrouter: {
    address: /(^|\.)openrouter\.ai$/,
    thinking: (isOn, given) => ({ reasoning: { enabled: isOn, ...(given.reasoning as Fields) } }),
  },
} satisfies Record<string, Server>;

export type Dialect = keyof typeof SERVERS;

export const serverOf = (dialect: Dialect): Server => SERVERS[dialect];

/** The dialect that the user declared. Otherwise only a known host or port decides, never a model's name. */
export function chooseDialect(declared: string | undefined, baseURL: string): Dialect {
  const names = Object.keys(SERVERS) as Dialect[];
  if (declared === undefined)
    return names.find((name) => serverOf(name).address?.test(new URL(baseURL).host)) ?? "deepseek";
  if (names.includes(declared as Dialect)) return declared as Dialect;
  throw invalidOptions(
    `dialect (DEEPSEEK_DIALECT) must be one of ${names.join(", ")}, not ${JSON.stringify(declared)}.`,
  );
}
