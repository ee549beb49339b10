import type { ChatDeepSeek } from "@langchain/deepseek";
import type { Post } from "../protocol/transport.js";
import { type Fields, asRecord } from "../support/json.js";
import { forcesTool } from "../protocol/request-body.js";

export interface ThinkingOptions {
  /** DeepSeek thinks unless this is `false` or `{ type: "disabled" }`. */
  thinking?: boolean | { type: "enabled" | "disabled" };
  /** DeepSeek knows "none", "low", "high" and "max". */
  reasoningEffort?: "none" | "low" | "high" | "max" | (string & {}) | null;
}

/** Adds the thinking switch and the effort, which LangChain drops. A call's own setting wins. */
export function withThinking<Params extends object>(base: Params, model: ThinkingOptions, call: object): Params {
  const params = base as Fields;
  const options = call as Fields;
  const thinking = options.thinking ?? model.thinking ?? params.thinking;
  const effort = options.reasoningEffort ?? asRecord(options.reasoning).effort ?? model.reasoningEffort;
  params.thinking = typeof thinking === "boolean" ? { type: thinking ? "enabled" : "disabled" } : thinking;
  params.reasoning_effort = effort ?? params.reasoning_effort;

  // Thinking refuses a forced tool, and withStructuredOutput forces one.
  if (forcesTool(params) && (thinking === undefined || options.ls_structured_output_format)) {
    params.thinking = { type: "disabled" };
    params.reasoning_effort = undefined;
  }
  return base;
}

/** What we take from the OpenAI client's options. Its OPENAI_* defaults are not among it. */
export function httpSettings(
  config: ChatDeepSeek["clientConfig"],
  call: object,
): Pick<Post, "baseURL" | "headers" | "query" | "fetch"> {
  const { headers: own, options } = call as Fields;
  const headers: Record<string, string> = {};
  for (const given of [config.defaultHeaders, own, asRecord(options).headers]) {
    const entries =
      Symbol.iterator in Object(given) ? (given as Iterable<[string, unknown]>) : Object.entries(asRecord(given));
    for (const [name, value] of entries) if (typeof value === "string") headers[name.toLowerCase()] = value;
  }
  const { fetch: custom, fetchOptions } = config;
  return {
    baseURL: config.baseURL!,
    headers,
    query: config.defaultQuery,
    fetch: fetchOptions ? (url, init) => (custom ?? fetch)(url, { ...(fetchOptions as RequestInit), ...init }) : custom,
  };
}
