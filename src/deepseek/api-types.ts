// DeepSeek's chat API, as far as we read it. Other fields pass through untyped.
import { type Fields, asString, isRecord } from "../support/json.js";
import { profileOf } from "./models.js";

export interface WireCall {
  id: string;
  type: "function";
  function: { name: string; arguments: string };
}

/** A message as the API takes it. */
export interface WireMessage {
  role: string;
  content: string | Fields[] | null;
  name?: string;
  reasoning_content?: string;
  /** What Ollama reads in place of `reasoning_content`. */
  reasoning?: string;
  server_tool_calls?: unknown[];
  prefix?: boolean;
  tool_call_id?: string;
  tool_calls?: WireCall[];
}

export interface JsonSchema extends Fields {
  type?: string | string[];
  description?: string;
  properties?: Record<string, JsonSchema>;
  required?: string[];
  items?: JsonSchema;
  anyOf?: JsonSchema[];
  oneOf?: JsonSchema[];
}

export interface WireFunction {
  name: string;
  description?: string;
  parameters?: JsonSchema;
  strict?: boolean;
}

/** A function that the client runs, or a tool of the server's, which has only a `type`. */
export interface WireTool {
  type: string;
  function?: WireFunction;
}

/** A request without its messages. */
export interface RequestSettings extends Fields {
  model?: string;
  tools?: WireTool[];
  tool_choice?: string | WireTool;
  thinking?: { type: string };
  reasoning_effort?: string;
  response_format?: { type: string };
  safety_check?: { level?: string };
  stream?: boolean;
}

export interface ChatRequest extends RequestSettings {
  model: string;
  messages: WireMessage[];
}

// Gateways put many other things into a reply. So a value that we go on to use is `unknown` until it is tested.

export interface CallDelta {
  index?: unknown;
  id?: unknown;
  function?: { name?: unknown; arguments?: unknown } | null;
}

export interface Delta extends Fields {
  tool_calls?: (CallDelta | null)[] | null;
}

export interface Choice extends Fields {
  delta?: Delta | null;
  message?: Delta | null;
  logprobs?: Fields | null;
}

export interface WireUsage extends Fields {
  prompt_tokens_details?: Fields | null;
  completion_tokens_details?: Fields | null;
}

/** A whole reply, or one chunk of a stream. */
export interface Completion extends Fields {
  choices?: (Choice | null)[] | null;
  usage?: WireUsage | null;
  /** `metadata.raw` is where OpenRouter quotes its provider. */
  error?: { message?: unknown; code?: unknown; metadata?: Fields | null } | null;
}

/** The one check of a request that comes from outside. After it, `tools` can be read by its type. */
export const findBadShape = ({ tools }: Fields): string | undefined =>
  tools == null || (Array.isArray(tools) && tools.every(isRecord)) ? undefined : "tools must be an array of objects.";

/** The switch wins over the effort, and the effort over the model's default. */
export function isThinking({ thinking, reasoning_effort: effort, model }: RequestSettings): boolean {
  if (thinking?.type !== undefined) return thinking.type !== "disabled";
  return effort == null ? profileOf(model)?.reasoningOutput !== false : effort !== "none";
}

export const forcesTool = ({ tool_choice: choice }: RequestSettings) =>
  choice != null && choice !== "auto" && choice !== "none";

/** The name of the one tool that must be called, or "". */
export const chosenTool = ({ tool_choice: choice }: RequestSettings) =>
  asString((choice as WireTool | undefined)?.function?.name);

/** A tool that the server runs itself, such as `{ type: "deepseek_read_url" }`. */
export const isServerTool = (tool: unknown): boolean => isRecord(tool) && asString(tool.type).startsWith("deepseek_");

export const hasTools = ({ tools }: RequestSettings) => Boolean(tools?.length);

/** The tools that the client runs. */
export const functionsOf = ({ tools }: RequestSettings): WireFunction[] =>
  (tools ?? []).filter((tool) => !isServerTool(tool)).map((tool) => tool.function ?? { name: "" });

export const toolNames = (request: RequestSettings) => functionsOf(request).map(({ name }) => asString(name));
