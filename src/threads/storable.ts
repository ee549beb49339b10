// One bigint makes LangGraph store a placeholder for a whole step, and inside a message a Date comes back as `{}`.
import type { BaseMessage } from "@langchain/core/messages";
import { toBase64 } from "../messages/content.js";
import { type Fields, asRecord, isPlainObject, isRecord, kindOf } from "../support/json.js";
import { textOf } from "../tools/content.js";

/** A checkpointer takes this for one of LangChain's own objects, and loads something else or nothing. */
const passesForStored = ({ lc, type }: Fields) => (lc === 1 || lc === 2) && typeof type === "string";

/** `value` itself if it is plain JSON. Otherwise its nearest JSON, as the model would read it. */
export function storable(value: unknown, ofBytes?: (bytes: ArrayBufferView) => string, above: unknown[] = []): unknown {
  if (value == null || typeof value === "string" || typeof value === "boolean" || Number.isFinite(value)) return value;
  if (ofBytes && ArrayBuffer.isView(value)) return ofBytes(value);
  if (above.includes(value)) return "(a value that holds itself)";
  const path = [...above, value];
  const inner = (each: unknown) => storable(each, ofBytes, path);
  if (Array.isArray(value)) {
    const items = value.map(inner);
    return items.every((item, index) => item === value[index]) ? value : items;
  }
  if (isPlainObject(value) && !passesForStored(value)) {
    const entries = Object.entries(value).map(([key, each]) => [key, inner(each)] as const);
    return entries.every(([key, each]) => each === value[key]) ? value : Object.fromEntries(entries);
  }
  try {
    // In an array, so that a lone bigint is written as JSON too.
    const [json] = JSON.parse(textOf([value])) as unknown[];
    return isRecord(json) && passesForStored(json) ? JSON.stringify(json) : inner(json);
  } catch {
    return "(a value that cannot be stored)";
  }
}

/** Outside a message, a checkpointer handles a Map, a Set or a Date. Only what would damage the thread is changed. */
export function storableState(value: unknown): unknown {
  function expand(this: Fields, key: string, each: unknown): unknown {
    if (asRecord(this[key]).lc_serializable === true) return null;
    if (passesForStored(asRecord(each))) throw new TypeError("It passes for a stored object.");
    return /^(Map|Set)$/.test(kindOf(each)) ? [...(each as Iterable<unknown>)] : each;
  }
  try {
    JSON.stringify(value, expand);
    return value;
  } catch {
    return storable(value);
  }
}

const FIELDS = ["content", "artifact", "metadata", "additional_kwargs", "response_metadata", "tool_calls"];

/** A message that a thread can hold. An image's bytes become base64, which is the same image to the model. */
export function storableMessage<M extends BaseMessage>(message: M): M {
  const fields = message as unknown as Fields;
  const stored = FIELDS.map((key) => [key, storable(fields[key], key === "content" ? toBase64 : undefined)] as const);
  const changed = stored.filter(([key, value]) => value !== fields[key]);
  if (changed.length === 0) return message;
  const own = Object.entries(fields).filter(([key]) => key !== "type" && !key.startsWith("lc_"));
  return new (message.constructor as new (fields: Fields) => M)(Object.fromEntries([...own, ...changed]));
}
