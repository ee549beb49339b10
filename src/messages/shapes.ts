import { ToolLoopError } from "../errors.js";
import { type Fields, asArray, asRecord, asString, excerpt, isRecord, stableJson } from "../support/json.js";

/**
 * How a message is packed: a LangChain object, its `toJSON()` or `toDict()`, a plain object with
 * a `type`, or the API's own format with a `role`.
 */
export type Shape = "instance" | "serialized" | "stored" | "plain" | "wire";

const ROLE_ALIASES = new Map([
  ["human", "user"],
  ["ai", "assistant"],
  ["developer", "system"],
]);
/** What other APIs and data sets call the assistant. */
export const isAssistantSynonym = (role: string) => /^(model|bot|chatbot|gpt|ai|assistant)$/i.test(role.trim());
const MESSAGE_TYPE = /^(human|user|ai|assistant|system|developer|tool|function|generic|chat|remove|latest_reminder)$/;

/** True for a message of any copy of LangChain, which need not be loaded to ask. */
export const isLangChainMessage = (value: unknown): value is Fields & { getType(): string } =>
  isRecord(value) && typeof value.getType === "function";

function unwrapped(shape: Shape, type: string, fields: Fields) {
  const role = type === "generic" || type === "chat" ? asString(fields.role) : type;
  return { shape, role: ROLE_ALIASES.get(role) ?? role, fields };
}

const typeOfClass = (name: unknown) =>
  asString(name)
    .replace(/Message(Chunk)?$/, "")
    .toLowerCase();

const nameOf = (index: number | undefined) => (index === undefined ? "This" : `messages[${index}]`);

function refuseFormat(format: string | undefined, index: number | undefined): void {
  if (format === undefined) return;
  const how = format.startsWith(AI_SDK)
    ? " For the messages of useChat, use toBaseMessages from @ai-sdk/langchain."
    : "";
  throw new ToolLoopError(
    "invalid_history",
    `${nameOf(index)} is in ${format}. Convert it to the Chat Completions format or to LangChain messages first.${how}`,
  );
}

export function unwrap(message: unknown, index?: number): { shape: Shape; role: string; fields: Fields } {
  if (isRecord(message) && typeof message.role === "string" && !isLangChainMessage(message)) {
    refuseFormat(findForeignFormat(message), index);
    return unwrapped(
      "wire",
      isAssistantSynonym(message.role) ? "assistant" : message.role.trim().toLowerCase(),
      message,
    );
  }
  const found = unwrapLangChain(message, index);
  // LangChain keeps other providers' blocks in a reply, but a result must be a message of its own.
  if (found.role === "user") refuseFormat(findForeignPart(found.fields.content), index);
  return found;
}

function unwrapLangChain(message: unknown, index: number | undefined) {
  if (isLangChainMessage(message)) return unwrapped("instance", message.getType(), message);
  if (typeof message === "string") return unwrapped("plain", "user", { content: message });
  if (Array.isArray(message) && message.length === 2 && typeof message[0] === "string") {
    return unwrapped("plain", message[0], { content: message[1] });
  }
  const { type, data, kwargs, id } = isRecord(message) ? message : ({} as Fields);
  const name = isRecord(kwargs) ? asArray(id).at(-1) : type;
  if (typeof name !== "string") {
    const shown = excerpt(stableJson(message), 80);
    throw new ToolLoopError(
      "invalid_history",
      `${nameOf(index)} is not a message, as it has no "role" or "type": ${shown}`,
    );
  }
  const kind = typeOfClass(name);
  if (!MESSAGE_TYPE.test(kind)) refuseFormat(formatOfType(name), index);
  if (isRecord(kwargs)) return unwrapped("serialized", kind, kwargs);
  if (isRecord(data)) return unwrapped("stored", kind, data);
  const fields = message as Fields;
  if (fields.content === undefined) refuseFormat(findForeignFormat(fields), index);
  return unwrapped("plain", kind, fields);
}

/** Refuses what is not a list of messages, and says where one may be. */
export function requireList(messages: unknown): void {
  if (Array.isArray(messages)) return;
  const advice = isRecord(messages) && "messages" in messages ? "Pass its .messages." : "Put a single message in [ ].";
  const kind = messages == null ? String(messages) : isRecord(messages) ? "an object" : `a ${typeof messages}`;
  throw new ToolLoopError("invalid_history", `Expected an array of messages, not ${kind}. ${advice}`);
}

const ANTHROPIC = "Anthropic's Messages format";
const AI_SDK = "the Vercel AI SDK's format";
const RESPONSES = "OpenAI's Responses format";
const BEDROCK = "Amazon Bedrock's Converse format";
const CAMEL_CASE = "an SDK's camelCase format";

/** Content parts that hold a call, a result or text where we would not look for it. */
const FORMAT_OF_PART = new Map([
  ["tool_use", ANTHROPIC],
  ["tool_result", ANTHROPIC],
  ["tool-call", AI_SDK],
  ["tool-result", AI_SDK],
  ["input_text", RESPONSES],
  ["output_text", RESPONSES],
  ["toolUse", BEDROCK],
  ["toolResult", BEDROCK],
]);

/** The same for a message's own fields. */
const FORMAT_OF_FIELD = Object.entries({
  toolInvocations: AI_SDK,
  experimental_attachments: AI_SDK,
  toolCalls: CAMEL_CASE,
  toolCallId: CAMEL_CASE,
  function_call: "OpenAI's old function-calling format",
  images: "Ollama's native format",
});

const PAYLOAD_FIELDS = ["text", "message", "value", "body", "contents", "Content"];

const isFilled = (value: unknown) => (Array.isArray(value) ? value.length > 0 : !!value);

/** The other format that a message with a `role` is in, and the sign of it; undefined for the API's own. */
function findForeignFormat(message: Fields): string | undefined {
  const { content, parts, tool_calls: calls } = message;
  if (Array.isArray(parts) && !(content && parts.every(repeatsContent))) {
    return `${parts.some((part) => asRecord(part).type) ? AI_SDK : "Gemini's format"} (it has "parts")`;
  }
  for (const [field, format] of FORMAT_OF_FIELD) if (isFilled(message[field])) return `${format} (it has "${field}")`;
  const payload = content === undefined && PAYLOAD_FIELDS.find((field) => isFilled(message[field]));
  if (payload) return `an unknown format (it has "${payload}" and no "content")`;
  if (calls && !(Array.isArray(calls) && calls.every((call) => call && typeof call === "object"))) {
    return 'an unknown format (its "tool_calls" is not a list of objects)';
  }
  // A result under its call's id may hold any data.
  return message.tool_call_id ? undefined : findForeignPart(content);
}

const repeatsContent = (part: unknown) => /^(text|step-start)$/.test(asString(asRecord(part).type));

function findForeignPart(content: unknown): string | undefined {
  for (const part of asArray(content).map(asRecord)) {
    const kind = asString(part.type) || (Object.keys(part)[0] ?? "");
    const format = FORMAT_OF_PART.get(kind);
    if (format) return `${format} (it has a "${kind}" part)`;
  }
  return undefined;
}

/** The format of an item with a `type` that is none of LangChain's. */
const formatOfType = (type: string) =>
  `${/^(reasoning|message|item_reference)$|_call(_output|_result)?$/.test(type) ? RESPONSES : "an unknown format"} (its type is ${JSON.stringify(type)})`;
