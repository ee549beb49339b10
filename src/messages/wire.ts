import { asRecord, asString, excerpt, isRecord, stableJson, tryParse } from "../support/json.js";
import type { Call, Turn } from "./normal.js";

/** A message as the API takes it. */
export interface WireMessage {
  role: string;
  content: string | unknown[] | null;
  name?: string;
  reasoning_content?: string;
  tool_call_id?: string;
  tool_calls?: { id: string; type: "function"; function: { name: string; arguments: string } }[];
}

/** `withReasoning`: give an assistant message that has no reasoning an empty one. */
export function toWire(turn: Turn, withReasoning = false): WireMessage {
  const { role, name, calls } = turn;
  const message: WireMessage = { role, content: contentOf(turn) };
  if (name) message.name = name;
  if (role === "tool") message.tool_call_id = turn.callId;
  if (role === "assistant" && (withReasoning || turn.reasoning)) {
    message.reasoning_content = turn.reasoning ?? "";
  }
  if (calls.length > 0) {
    message.tool_calls = calls.map((call) => ({
      id: call.id,
      type: "function",
      function: { name: call.name, arguments: argumentsOf(call) },
    }));
  }
  return message;
}

function argumentsOf({ args }: Call): string {
  if (typeof args !== "string") return JSON.stringify(args);
  // DeepSeek may refuse malformed arguments in a history. The call's result quotes them.
  return isRecord(tryParse(args)) ? args : "{}";
}

function contentOf({ role, text, parts }: Turn): WireMessage["content"] {
  if (!parts || role === "assistant") return text;
  // Stock tools pass any array of objects with a `type` off as content blocks.
  const isData = role === "tool" && !parts.some((part) => asString(asRecord(part).type).startsWith("image"));
  return isData ? stableJson(parts) : parts.map(toWirePart);
}

function toWirePart(part: unknown): unknown {
  const { type, url, data, mimeType, mime_type } = asRecord(part);
  if (type !== "image") return part;
  const source = url ?? `data:${asString(mimeType ?? mime_type)};base64,${asString(data)}`;
  return { type: "image_url", image_url: { url: source } };
}

/** What the model is told about a call whose arguments cannot be used. */
export const explainBadArguments = ({ args, error }: Call & { error: string }) =>
  `The call was not run. Its arguments cannot be used, because ${error}: ${excerpt(args, 1000)}`;
