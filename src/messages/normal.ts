import type { UsageMetadata } from "@langchain/core/messages";
import { type Fields, asArray, asRecord, asString, isRecord, tryParse } from "../support/json.js";
import { constructorFields } from "../upstream.js";
import { type Arguments, NOT_OBJECT, parseArguments } from "./arguments.js";
import { type Shape, requireList, unwrap } from "./shapes.js";

export type Call = { id: string; name: string } & Arguments;

/** The normal form: what a message says, whichever provider, version or format it came from. */
export interface Turn {
  shape: Shape;
  /** "system", "user", "assistant" or "tool"; any other role as it came. */
  role: string;
  name: string;
  text: string;
  /** The whole content, when some of it is not text. */
  parts: unknown[] | undefined;
  /** The whole content, when it is all text, but its parts have other keys, such as `cache_control`. */
  textParts?: Fields[] | undefined;
  /** What a reply in OpenAI's format said in place of its content. */
  refusal?: string | undefined;
  reasoning: string | undefined;
  /** "reasoning" when the server that wrote it uses that name, and so reads no other. */
  reasoningField?: string | undefined;
  /** Fields of a reply that go back to the server as they are. */
  extras?: Fields | undefined;
  /** In the model's order, usable or not. */
  calls: Call[];
  /** For a result: the id of its call, and whether it reports an error. */
  callId: string;
  failed: boolean;
  usage: UsageMetadata | undefined;
}

const REASONING_BLOCKS = new Set<unknown>(["reasoning", "thinking", "redacted_thinking"]);
const CALL_BLOCKS = new Set<unknown>([
  "tool_call",
  "tool_call_chunk",
  "invalid_tool_call",
  "tool_use",
  "input_json_delta",
  "functionCall",
]);

const SENT_BACK = ["server_tool_calls", "prefix", "reasoning_details"];

export const isCallBlock = (block: unknown) => CALL_BLOCKS.has(asRecord(block).type);

/** Whether joining text parts would drop a key. The API takes parts only in these roles. */
export const keepsParts = (role: string, parts: readonly Fields[]) =>
  /^(system|user|tool)$/.test(role) &&
  parts.some((part) => Object.keys(part).some((key) => key !== "type" && key !== "text" && part[key] != null));

export function normalizeAll(messages: readonly unknown[]): Turn[] {
  requireList(messages);
  return messages.map(normalize);
}

const asId = (id: unknown) => (typeof id === "number" ? String(id) : asString(id));

export function normalize(message: unknown, index?: number): Turn {
  const { shape, role, fields } = unwrap(message, index);
  const { content } = fields;
  const blocks = typeof content === "string" || content == null ? [] : [content].flat().map(toBlock);
  const turn: Turn = {
    shape,
    role,
    name: asString(fields.name ?? fields.tool_name),
    text: asString(content),
    parts: undefined,
    textParts: undefined,
    refusal: undefined,
    reasoning: undefined,
    reasoningField: undefined,
    extras: undefined,
    calls: [],
    callId: asId(fields.tool_call_id),
    failed: fields.status === "error",
    usage: (fields.usage_metadata ?? undefined) as UsageMetadata | undefined,
  };
  if (role === "assistant") readReply(turn, fields, blocks);
  if (blocks.length > 0) readBlocks(turn, blocks);
  return turn;
}

function readReply(turn: Turn, fields: Fields, blocks: Fields[]): void {
  const extra = asRecord(fields.additional_kwargs);
  const metadata = asRecord(fields.response_metadata);
  // LangChain turns an API message into its own, and leaves what it does not know behind.
  const given = constructorFields(fields) ?? fields;
  const reasoning = extra.reasoning_content ?? given.reasoning_content;
  if (reasoning != null) turn.reasoning = typeof reasoning === "string" ? reasoning : JSON.stringify(reasoning);
  else turn.reasoning = asString(given.reasoning ?? given.thinking) || undefined;
  turn.reasoningField = given.reasoning ? "reasoning" : (metadata.reasoning_field as string | undefined);
  for (const key of SENT_BACK) {
    const value = extra[key] ?? given[key] ?? metadata[key];
    if (value != null) (turn.extras ??= {})[key] = value;
  }
  turn.refusal = asString(extra.refusal ?? given.refusal) || undefined;
  turn.calls = readCalls(fields, extra, blocks);
}

/** Content that is no block, such as a number or a plain object, is read as its JSON. */
function toBlock(value: unknown): Fields {
  if (isRecord(value) && typeof value.type === "string") return value;
  return { type: "text", text: typeof value === "string" ? value : JSON.stringify(value) };
}

function readBlocks(turn: Turn, blocks: Fields[]): void {
  const isReply = turn.role === "assistant";
  const thoughts = isReply ? blocks.filter(({ type }) => REASONING_BLOCKS.has(type)) : [];
  const said = blocks.filter(({ type }) => !isReply || !(REASONING_BLOCKS.has(type) || CALL_BLOCKS.has(type)));
  turn.text = said.map((block) => (block.type === "text" ? asString(block.text) : "")).join("");
  if (said.some(({ type, text }) => type !== "text" || typeof text !== "string")) turn.parts = said;
  else if (keepsParts(turn.role, said)) turn.textParts = said;
  if (thoughts.length > 0) {
    const thought = thoughts.map((block) => asString(block.reasoning ?? block.thinking ?? block.text)).join("");
    if (!turn.reasoning?.includes(thought)) turn.reasoning = (turn.reasoning ?? "") + thought;
  }
}

function readCalls(fields: Fields, extra: Fields, blocks: Fields[]): Call[] {
  const calls = asArray(fields.tool_calls).map(readCall);
  const listed = asArray(fields.invalid_tool_calls);
  const invalid = listed.length > 0 ? listed : blocks.filter(({ type }) => type === "invalid_tool_call");
  // LangChain lists unusable calls apart; put each back where the model wrote it.
  for (const call of invalid.map(asRecord)) {
    const streamed = asArray(fields.tool_call_chunks).find((chunk) => asRecord(chunk).id === call.id);
    const position = call.index ?? asRecord(streamed).index;
    calls.splice(typeof position === "number" ? position : calls.length, 0, readInvalidCall(call));
  }
  if (calls.length > 0) return calls;
  const inContent = blocks.filter(({ type }) => type === "tool_call" || type === "tool_use");
  return (inContent.length > 0 ? inContent : asArray(extra.tool_calls)).map(readCall);
}

function readCall(raw: unknown): Call {
  const call = asRecord(raw);
  const inner = isRecord(call.function) ? call.function : call;
  const args = inner.args ?? inner.arguments ?? inner.input ?? "";
  const id = asId(call.id);
  const name = asString(inner.name);
  if (isRecord(args)) return { id, name, args };
  return { id, name, ...parseArguments(typeof args === "string" ? args : JSON.stringify(args)) };
}

function readInvalidCall(call: Fields): Call {
  let args = asString(call.args);
  // `lastChunk` in deepseek/chunks.ts puts the text in quotes, and LangChain then gives the error.
  if (call.error !== NOT_OBJECT) args = asString(tryParse(args)) || args;
  const error = parseArguments(args).error ?? (asString(call.error) || "they could not be read");
  return { id: asString(call.id), name: asString(call.name), args, error };
}
