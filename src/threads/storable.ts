// One bigint makes LangGraph store a placeholder for a whole step, and inside a message a Date comes back as `{}`.
import { BaseMessage } from "@langchain/core/messages";
import { type Command, Overwrite } from "@langchain/langgraph";
import { copyMessage, withCalls } from "../messages/build.js";
import { toBase64 } from "../messages/content.js";
import { type Call, normalize } from "../messages/normal.js";
import { type Fields, isPlainObject, isRecord, kindOf } from "../support/json.js";
import { textOf } from "../tools/content.js";

/** A checkpointer takes this for one of LangChain's own objects, and loads something else or nothing. */
const looksSerialized = ({ lc, type }: Fields) => (lc === 1 || lc === 2) && typeof type === "string";

/** LangChain loads a message only up to 50 levels deep. What lies deeper than this is stored as JSON text. */
const MAX_DEPTH = { inMessage: 40, inState: 200 };
/** JSON writes a shared object out again at each use. This many values may be repeated. */
const MAX_REPEATED_VALUES = 1_000_000;

interface Conversion {
  /** What the bytes of a typed array become. */
  ofBytes?: ((bytes: ArrayBufferView) => string) | undefined;
  /** Outside a message, a checkpointer itself handles a Map, a Set, a Date and LangChain's objects. */
  keepsClasses?: boolean;
}

/** `root` itself if a thread can hold it. Otherwise its nearest JSON, as the model would read it. It takes linear time. */
export function storable(root: unknown, { ofBytes, keepsClasses }: Conversion = {}): unknown {
  /** No `result` while the object is being converted, and none ever if it is part of a cycle. */
  const seen = new Map<unknown, { result?: unknown; size: number }>();
  const maxDepth = keepsClasses ? MAX_DEPTH.inState : MAX_DEPTH.inMessage;
  const count = { values: 0, repeated: 0, cycles: 0 };

  function visit(value: unknown, depth: number): unknown {
    count.values++;
    if (value == null || typeof value === "string" || typeof value === "boolean" || Number.isFinite(value))
      return value;
    if (typeof value !== "object") return convert(value, depth);
    const known = seen.get(value);
    if (known && !("result" in known)) return (count.cycles++, "(a value that holds itself)");
    if (known) {
      if ((count.repeated += known.size) > MAX_REPEATED_VALUES) return "(a value that is stored above)";
      count.values += known.size;
      return known.result;
    }
    const before = { ...count };
    seen.set(value, { size: 0 });
    const result = convert(value, depth + 1);
    if (count.cycles === before.cycles) seen.set(value, { result, size: count.values - before.values });
    return result;
  }

  function countValue(_key: string, value: unknown): unknown {
    count.values++;
    if (++count.repeated > MAX_REPEATED_VALUES) throw new RangeError();
    return value;
  }

  function convert(value: unknown, depth: number): unknown {
    if (ofBytes && ArrayBuffer.isView(value)) return ofBytes(value);
    const isKept =
      keepsClasses &&
      (/^(Date|RegExp|Uint8Array|Error)$/.test(kindOf(value)) || (value as Fields).lc_serializable === true);
    if (isKept) return value;
    const isList = Array.isArray(value) || /^(Map|Set)$/.test(kindOf(value));
    if (isList && depth <= maxDepth) {
      const given = Array.from(value as unknown[]);
      const items = given.map((item) => visit(item, depth));
      return (keepsClasses || Array.isArray(value)) && items.every((item, at) => item === given[at]) ? value : items;
    }
    if (isPlainObject(value) && !looksSerialized(value) && depth <= maxDepth) {
      const entries = Object.entries(value).map(([key, each]) => [key, visit(each, depth)] as const);
      return entries.every(([key, each]) => each === value[key]) ? value : Object.fromEntries(entries);
    }
    try {
      if (depth > maxDepth) return JSON.stringify(value, countValue);
      // In an array, so that a lone bigint is written as JSON too.
      const [json] = JSON.parse(textOf([value])) as unknown[];
      return isRecord(json) && looksSerialized(json) ? JSON.stringify(json) : visit(json, depth);
    } catch {
      return "(a value that cannot be stored)";
    }
  }
  return visit(root, 0);
}

/** A value of the user's own state. */
export const storableState = (value: unknown): unknown =>
  value instanceof Overwrite ? new Overwrite(storableState(value.value)) : storable(value, { keepsClasses: true });

const FIELDS = ["content", "artifact", "metadata", "additional_kwargs", "response_metadata", "tool_calls"];

/** A message that a thread can hold. An image's bytes become base64, which is the same image to the model. */
export function storableMessage<M extends BaseMessage>(message: M): M {
  const fields = message as unknown as Fields;
  const stored = FIELDS.map(
    (key) => [key, storable(fields[key], { ofBytes: key === "content" ? toBase64 : undefined })] as const,
  );
  const changed = stored.filter(([key, value]) => value !== fields[key]);
  return changed.length === 0 ? message : copyMessage(message, Object.fromEntries(changed));
}

/** A call whose arguments a thread cannot hold exactly becomes an unusable call, which the model is told about. */
export function storableReply(reply: BaseMessage): BaseMessage {
  const { calls } = normalize(reply);
  const error = `they nest more than ${MAX_DEPTH.inMessage - 2} levels deep`;
  // The two arrays stand for the levels that a message has above the arguments.
  const fits = ({ args }: Call, nested = [[args]]) => storable(nested) === nested;
  if (calls.every((call) => fits(call))) return storableMessage(reply);
  const checked = calls.map((call) => (fits(call) ? call : { ...call, args: JSON.stringify(call.args), error }));
  return storableMessage(withCalls(reply, checked));
}

/** The fields from which the call log makes a tool's Command again. */
export function storableCommand({ update = {}, goto, graph, resume }: Command) {
  const inMessages = (each: unknown) => (BaseMessage.isInstance(each) ? storableMessage(each) : storable(each));
  const pairs = (Array.isArray(update) ? update : Object.entries(update)).map(([key, value]): [string, unknown] => [
    key,
    key === "messages" ? [value].flat().map(inMessages) : storableState(value),
  ]);
  return { update: pairs, goto, graph, resume };
}
