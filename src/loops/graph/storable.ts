import { type BaseMessage, ToolMessage } from "@langchain/core/messages";
import { isPlainObject } from "../../steps/copy-data.js";
import { textOf } from "../../steps/text.js";
import { type Fields, isRecord } from "../../support/json.js";

/** A checkpointer takes this for one of LangChain's own objects, and loads something else or nothing. */
const passesForStored = ({ lc, type }: Fields) => (lc === 1 || lc === 2) && typeof type === "string";

/**
 * `value` itself if a checkpointer gives it back as it is. Otherwise its nearest JSON, as the model
 * would read it: one bigint makes LangGraph store a placeholder for a whole step, and a Date comes back as `{}`.
 */
export function storable(
  value: unknown,
  keeps: (value: unknown) => boolean = () => false,
  above: unknown[] = [],
): unknown {
  if (
    value == null ||
    typeof value === "string" ||
    typeof value === "boolean" ||
    Number.isFinite(value) ||
    keeps(value)
  )
    return value;
  if (above.includes(value)) return "(a value that holds itself)";
  const inner = (each: unknown) => storable(each, keeps, [...above, value]);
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

/** A result that a thread can hold. */
export function storableMessage<M extends BaseMessage>(message: M): M {
  if (!ToolMessage.isInstance(message)) return message;
  const { id, name, tool_call_id, status, content, artifact, metadata, additional_kwargs, response_metadata } = message;
  const fields = { id, name, tool_call_id, status, content, artifact, metadata, additional_kwargs, response_metadata };
  const stored = storable(fields) as typeof fields;
  return stored === fields ? message : (new ToolMessage(stored) as unknown as M);
}
