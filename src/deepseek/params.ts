import { convertToOpenAITool } from "@langchain/core/utils/function_calling";
import { toJsonSchema } from "@langchain/core/utils/json_schema";
import { isZodSchemaV4 } from "@langchain/core/utils/types";
import type { ChatDeepSeek } from "@langchain/deepseek";
import { type $ZodType, toJSONSchema } from "zod/v4/core";
import { ToolLoopError, reasonOf } from "../errors.js";
import { type Fields, asArray, asRecord } from "../support/json.js";
import { type RequestSettings, type WireTool, chosenTool, forcesTool, isServerTool, isThinking } from "./api-types.js";
import type { Post } from "./transport.js";

export interface ThinkingOptions {
  /** DeepSeek thinks unless this is `false` or `{ type: "disabled" }`. */
  thinking?: boolean | { type: "enabled" | "disabled" };
  /** DeepSeek knows "none", "low", "high" and "max". */
  reasoningEffort?: "none" | "low" | "high" | "max" | (string & {}) | null;
}

/** Settings that a single call may change. */
export interface SamplingOptions {
  temperature?: number;
  topP?: number;
  maxTokens?: number;
  /** More fields of the request's body, such as `user_id`, `safety_check` and `title`. */
  modelKwargs?: Fields;
}

/** Call options that LangChain drops, and the field of the request that each sets. */
const FIELD_OF_OPTION = Object.entries({
  temperature: "temperature",
  topP: "top_p",
  top_p: "top_p",
  maxTokens: "max_tokens",
  max_tokens: "max_tokens",
  logprobs: "logprobs",
  topLogprobs: "top_logprobs",
  user_id: "user_id",
  safety_check: "safety_check",
  title: "title",
});

type Model = ThinkingOptions & Pick<ChatDeepSeek, "modelKwargs" | "supportsStrictToolCalling">;

/** Adds to LangChain's request what it drops. A call's own setting wins. */
export function completeParams(params: RequestSettings, model: Model, options: Fields): void {
  const extra = model.modelKwargs ?? {};
  for (const key in extra) params[key] ??= extra[key];
  for (const [option, field] of FIELD_OF_OPTION) if (options[option] !== undefined) params[field] = options[option];

  const strict = (options.strict as boolean | undefined) ?? model.supportsStrictToolCalling;
  const tools = [...asArray(options.tools), ...asArray(extra.tools)].map((tool) => toDefinition(tool, strict));
  params.tools = tools.length > 0 ? tools : undefined;

  const call = options as ThinkingOptions & { reasoning_effort?: string; reasoning?: { effort?: string } };
  const thinking = call.thinking ?? model.thinking ?? params.thinking;
  const effort = call.reasoningEffort ?? call.reasoning_effort ?? call.reasoning?.effort;
  params.thinking = typeof thinking === "boolean" ? { type: thinking ? "enabled" : "disabled" } : thinking;
  params.reasoning_effort = effort ?? model.reasoningEffort ?? params.reasoning_effort;
  Object.assign(params, options.modelKwargs);

  // Thinking refuses a forced tool. createAgent says "any" in every round, which must not end thinking.
  const mayStopThinking = params.thinking === undefined && options.tool_choice !== "any";
  if (forcesTool(params) && (mayStopThinking || asksForStructuredOutput(options))) {
    params.thinking = { type: "disabled" };
    params.reasoning_effort = undefined;
  }
}

/** A tool as a request holds it. */
function toDefinition(tool: unknown, strict: boolean | undefined): WireTool {
  if (isServerTool(tool)) return tool as WireTool;
  const given = withRecursionDescribed(tool) as Fields;
  const definition = (given.type === "function" ? given : convertToOpenAITool(given)) as WireTool;
  return strict === undefined ? definition : { ...definition, function: { ...definition.function!, strict } };
}

/**
 * A forced tool cannot be sent with thinking on, or with the highest `safety_check`. This leaves the choice to the model,
 * and gives the call that the reply must then hold: a tool's name, or "" for any.
 */
export function relaxToolChoice(params: RequestSettings): string | undefined {
  if (!forcesTool(params) || !(isThinking(params) || params.safety_check?.level === "high")) return undefined;
  const required = chosenTool(params);
  params.tool_choice = "auto";
  return required;
}

/** What we take from the OpenAI client's options. Its OPENAI_* defaults are not among it. */
export function httpSettings(
  config: ChatDeepSeek["clientConfig"],
  call: Fields,
): Pick<Post, "baseURL" | "headers" | "query" | "fetch"> {
  const options = asRecord(call.options);
  const headers: Post["headers"] = {};
  if (config.organization) headers["openai-organization"] = config.organization;
  if (config.project) headers["openai-project"] = config.project;
  for (const given of [config.defaultHeaders, call.headers, options.headers]) {
    const entries =
      Symbol.iterator in Object(given) ? (given as Iterable<[string, unknown]>) : Object.entries(asRecord(given));
    for (const [name, value] of entries) {
      if (value !== undefined)
        headers[name.toLowerCase()] = value === null ? null : [value as string].flat().join(", ");
    }
  }
  const { fetch: custom, fetchOptions } = config;
  return {
    baseURL: config.baseURL!,
    headers,
    query: { ...config.defaultQuery, ...(options.query as Post["query"]) },
    fetch: fetchOptions ? (url, init) => (custom ?? fetch)(url, { ...(fetchOptions as RequestInit), ...init }) : custom,
  };
}

/** LangChain overflows the stack on a zod 4 schema that holds itself. This gives zod's own JSON Schema for such a one. */
export function describeIfRecursive(schema: unknown, owner: string): object | undefined {
  if (!isZodSchemaV4(schema)) return undefined;
  try {
    toJsonSchema(schema);
    return undefined;
  } catch (error) {
    if (!/call stack|recursion/i.test(reasonOf(error))) throw error;
  }
  try {
    return toJSONSchema(schema as $ZodType, { io: "input" });
  } catch (cause) {
    const message = `The recursive schema of ${owner} has no JSON Schema: ${reasonOf(cause)}`;
    throw new ToolLoopError("invalid_tools", message, { cause });
  }
}

export function withRecursionDescribed<T>(tool: T): T {
  const { name, description, schema } = asRecord(tool);
  const parameters = describeIfRecursive(schema, String(name));
  return parameters ? ({ type: "function", function: { name, description, parameters } } as T) : tool;
}

/** True in the call options that `withStructuredOutput` makes. */
export const asksForStructuredOutput = (options: object) => "ls_structured_output_format" in options;
