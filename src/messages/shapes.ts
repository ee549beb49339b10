import { ToolLoopError } from "../errors.js";
import { type Fields, asArray, asString, excerpt, isRecord, stableJson } from "../support/json.js";
import { findForeignFormat, findForeignPart, formatOfType } from "./foreign.js";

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
  throw new ToolLoopError(
    "invalid_history",
    `${nameOf(index)} is in ${format}. Convert it to the Chat Completions format or to LangChain messages first.`,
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
