import { type Fields, asRecord } from "../support/json.js";
import { profileOf } from "./models.js";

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
