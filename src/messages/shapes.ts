import { ToolLoopError } from "../errors.js";
import { type Fields, asArray, asString, excerpt, isRecord, stableJson } from "../support/json.js";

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

/** True for a message of any LangChain version, and of any copy of it. */
export const isLangChainMessage = (value: unknown): value is Fields & { _getType(): string } =>
  isRecord(value) && typeof value._getType === "function";

function unwrapped(shape: Shape, type: string, fields: Fields) {
  const role = type === "generic" || type === "chat" ? asString(fields.role) : type;
  return { shape, role: ROLE_ALIASES.get(role) ?? role, fields };
}

const typeOfClass = (name: unknown) =>
  asString(name)
    .replace(/Message(Chunk)?$/, "")
    .toLowerCase();

export function unwrap(message: unknown, index?: number): { shape: Shape; role: string; fields: Fields } {
  if (isLangChainMessage(message)) return unwrapped("instance", message._getType(), message);
  if (typeof message === "string") return unwrapped("plain", "user", { content: message });
  if (Array.isArray(message) && message.length === 2 && typeof message[0] === "string") {
    return unwrapped("plain", message[0], { content: message[1] });
  }
  if (isRecord(message)) {
    const { role, type, data, kwargs, id } = message;
    if (typeof role === "string") return unwrapped("wire", role.trim().toLowerCase(), message);
    if (isRecord(kwargs)) return unwrapped("serialized", typeOfClass(asArray(id).at(-1)), kwargs);
    if (typeof type === "string") {
      const stored = isRecord(data);
      return unwrapped(stored ? "stored" : "plain", typeOfClass(type), stored ? data : message);
    }
  }
  throw new ToolLoopError(
    "invalid_history",
    `${index === undefined ? "This" : `messages[${index}]`} is not a message, as it has no "role" or "type": ${excerpt(stableJson(message), 80)}`,
  );
}
