import type { BaseMessage } from "@langchain/core/messages";
import { invalidOptions } from "../errors.js";
import { checkContent, requireSendable } from "../messages/check.js";
import { type Turn, normalizeAll } from "../messages/normal.js";
import { withUnusableCallsAnswered } from "../messages/repair.js";
import { toWire } from "../messages/wire.js";
import { type Fields, isSameJson } from "../support/json.js";
import { type RequestSettings, type WireMessage, chosenTool, hasTools, isThinking, toolNames } from "./api-types.js";
import { type Dialect, canSee, profileOf, serverOf } from "./models.js";
import { aliasesFor, requireToolNames, withObjectRoot } from "./tool-names.js";

export interface EncodedRequest {
  body: Body;
  history: Turn[];
  /** The name that was sent for each tool whose own name DeepSeek would refuse. */
  aliases: Map<string, string>;
}

/** A request that DeepSeek accepts, or an error that says why there is none. */
export function encodeRequest(dialect: Dialect, params: RequestSettings, messages: BaseMessage[]): EncodedRequest {
  const { model } = params;
  if (params.response_format?.type === "json_schema" && profileOf(model)) {
    throw invalidOptions(
      `${String(model)} does not take the response_format "json_schema". Use withStructuredOutput's default method, or toolStrategy.`,
    );
  }
  const names = toolNames(params);
  requireToolNames(names);
  const aliases = aliasesFor(names);
  const sources = withUnusableCallsAnswered(messages);
  const history = normalizeAll(sources);
  const reads = !canSee(model) ? "text" : dialect === "deepseek" ? "images" : "files";
  requireSendable(history, checkContent(history, reads));

  const withReasoning = hasTools(params) && isThinking(params);
  const server = serverOf(dialect);
  const wire = history.map((turn) => {
    const message = toWire(turn, withReasoning, reads);
    if (turn.reasoning && (server.readsReasoning || turn.reasoningField === "reasoning"))
      message.reasoning = turn.reasoning;
    if (aliases.size > 0) rename(message, aliases);
    return message;
  });
  const thinking = params.thinking?.type && server.thinking(params.thinking.type === "enabled", params);
  const fields = { ...params, ...thinking, ...encodeTools(params, aliases) };
  return { body: writeBody(fields, wire, sources), history, aliases };
}

function encodeTools(params: RequestSettings, aliases: Map<string, string>): RequestSettings | undefined {
  if (!hasTools(params)) return undefined;
  const tools = params.tools!.map((tool) => {
    if (!tool.function) return tool;
    const { name, parameters } = tool.function;
    return {
      ...tool,
      function: { ...tool.function, name: aliases.get(name) ?? name, parameters: withObjectRoot(parameters, name) },
    };
  });
  const name = aliases.get(chosenTool(params));
  return name ? { tools, tool_choice: { type: "function", function: { name } } } : { tools };
}

function rename(message: WireMessage, aliases: Map<string, string>): void {
  if (message.role === "tool" && message.name) message.name = aliases.get(message.name) ?? message.name;
  for (const { function: call } of message.tool_calls ?? []) call.name = aliases.get(call.name) ?? call.name;
}

/** Up to here, writing the whole request again is cheaper than remembering it. */
const SHORT_HISTORY = 12;

/** A request's JSON, in the form that the transport asks for. Turning one form into the other is slow. */
export type Body = string | { text(): string; bytes(): Uint8Array };

/** `sources[i]` is the message that `messages[i]` was made from. */
function writeBody(fields: Fields, messages: WireMessage[], sources: readonly object[]): Body {
  if (messages.length <= SHORT_HISTORY) return toJson({ ...fields, messages });
  const [first, ...rest] = messages.map((message, index) => remember(message, sources[index]!));
  const head = `${toJson(fields).slice(0, -1)},"messages":[`;
  const textOf = (piece: EncodedMessage) => (piece.text ??= `,${toJson(piece.message)}`);
  const bytesOf = (piece: EncodedMessage) => (piece.bytes ??= utf8(`,${toJson(piece.message)}`));
  return {
    text: () => [head, textOf(first!).slice(1), ...rest.map(textOf), "]}"].join(""),
    bytes: () => concat([utf8(head), bytesOf(first!).subarray(1), ...rest.map(bytesOf), utf8("]}")]),
  };
}

function toJson(value: unknown): string {
  const json = JSON.stringify(value);
  return json.includes("\\ud") ? JSON.stringify(value, wellFormed) : json;
}

// DeepSeek refuses half a surrogate pair, which a careless slice() leaves behind.
const wellFormed = (_key: string, value: unknown) => (typeof value === "string" ? value.toWellFormed() : value);

/** A message, and its JSON after a comma once that has been written. */
interface EncodedMessage {
  message: WireMessage;
  text?: string;
  bytes?: Uint8Array;
}

// Every round sends the whole history again. A piece is reused only while the message still says
// the same, so a caller may edit it. Comparing a string with itself costs nothing.
const pieces = new WeakMap<object, EncodedMessage>();

function remember(message: WireMessage, source: object): EncodedMessage {
  const known = pieces.get(source);
  if (known && isSameJson(known.message, message)) return known;
  const piece = { message };
  // These lists belong to the caller, and could change under the copy that we would compare with.
  if (!Array.isArray(message.content) && !message.server_tool_calls) pieces.set(source, piece);
  return piece;
}

const utf8 = (text: string) => new TextEncoder().encode(text);

function concat(parts: Uint8Array[]): Uint8Array {
  const whole = new Uint8Array(parts.reduce((size, piece) => size + piece.length, 0));
  let at = 0;
  for (const piece of parts) {
    whole.set(piece, at);
    at += piece.length;
  }
  return whole;
}
