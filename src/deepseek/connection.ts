import { getEnvironmentVariable } from "@langchain/core/utils/env";
import { ToolLoopError, invalidOptions } from "../errors.js";

export const DEEPSEEK_URL = "https://api.deepseek.com";
export const DEFAULT_MODEL = "deepseek-flash";
/** Stands in for a key, which LangChain demands, where the server needs none. We never send it. */
export const NO_KEY = "no-key";

export interface Connection {
  baseURL: string;
  apiKey: string;
}

/** A variable of the environment, where there is one. A blank value counts as unset. */
export const readVariable = (name: string) => getEnvironmentVariable(name)?.trim() || undefined;

/** Fills in the address and key from the environment. */
export function resolveConnection(given: {
  baseURL?: string | null | undefined;
  apiKey?: string | undefined;
}): Connection {
  const baseURL = given.baseURL?.trim() || readVariable("DEEPSEEK_BASE_URL") || DEEPSEEK_URL;
  const apiKey = given.apiKey?.trim() || readVariable("DEEPSEEK_API_KEY") || NO_KEY;
  const url = URL.canParse(baseURL) ? new URL(baseURL) : undefined;
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password) {
    throw invalidOptions(
      "The base URL (DEEPSEEK_BASE_URL) must look like http://localhost:11434/v1, with no password in it.",
    );
  }
  if (apiKey === NO_KEY && url.origin === DEEPSEEK_URL) {
    throw new ToolLoopError("missing_key", "DeepSeek needs a key. Set DEEPSEEK_API_KEY, or pass apiKey.");
  }
  if (/[^\x21-\x7e]/.test(apiKey)) {
    throw new ToolLoopError(
      "bad_key",
      "The key holds a space or a character outside ASCII. Copy it into DEEPSEEK_API_KEY again.",
    );
  }
  return { baseURL, apiKey };
}

// A short placeholder such as "ollama" is no secret, and hiding it would mangle ordinary words.
export const hideKey = (text: string, apiKey: string) => (apiKey.length < 8 ? text : text.replaceAll(apiKey, "[key]"));
