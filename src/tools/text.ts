import { types } from "node:util";
import { reasonOf } from "../errors.js";
import { type Fields, asRecord, asString } from "../support/json.js";

/** The text that the model reads for a tool's value. Throws when the value has no honest text. */
export function textOf(value: unknown): string {
  if (typeof value === "string") return value;
  if (typeof value === "number" || typeof value === "bigint") return String(value);
  if (value === undefined) return "(no output)";
  if (typeof value === "function" || typeof value === "symbol") throw new Error(`it is a ${typeof value}`);
  if (isContentBlocks(value)) {
    return value.map((block) => (isText(block) ? block.text : `[${asString(block.type)} not shown]`)).join("\n");
  }
  return JSON.stringify(value, keepMeaning);
}

// Strict on purpose: a tool's own data may have a `type` too, and none of it may be dropped.
const isText = (block: Fields): block is { text: string } =>
  block.type === "text" && typeof block.text === "string" && Object.keys(block).length === 2;
const isMedia = (block: Fields) =>
  (block.type === "image_url" && "image_url" in block) ||
  ((block.type === "image" || block.type === "audio") && typeof block.data === "string");
const isContentBlocks = (value: unknown): value is Fields[] =>
  Array.isArray(value) && value.length > 0 && value.map(asRecord).every((each) => isText(each) || isMedia(each));

/** True when the text of `value` leaves out an image or a sound. */
export const holdsMedia = (value: unknown) => isContentBlocks(value) && value.some(isMedia);

/** Keeps what JSON.stringify would throw on, or write as `null` or `{}`. */
function keepMeaning(this: Fields, key: string, value: unknown): unknown {
  if (typeof value === "bigint" || typeof value === "symbol") return value.toString();
  if (typeof value === "number") return Number.isFinite(value) ? value : String(value);
  if (typeof value === "function") return "[function]";
  if (value === null && types.isDate(this[key])) return "Invalid Date";
  if (typeof value !== "object" || value === null || Array.isArray(value)) return value;
  if (types.isMap(value) || types.isSet(value) || types.isTypedArray(value)) {
    return Array.from(value as Iterable<unknown>);
  }
  if (types.isNativeError(value)) return `${value.name}: ${reasonOf(value)}`;
  if (types.isRegExp(value)) return value.toString();
  if (types.isBoxedPrimitive(value)) return value.valueOf();
  const kind = (value.constructor as { name?: string } | undefined)?.name ?? "Object";
  const isPending = Symbol.asyncIterator in value || types.isPromise(value) || types.isGeneratorObject(value);
  if (isPending || (kind !== "Object" && Object.keys(value).length === 0)) {
    throw new Error(`it holds ${kind ? `a ${kind}` : "a generator"}, whose content cannot be read as data`);
  }
  return value;
}

/** At most `limit` characters of `text`, and a mark that says so if there were more. */
export function cutToLimit(text: string, limit: number): string {
  if (text.length <= limit) return text.toWellFormed();
  const mark = `\n[cut: the whole result has ${text.length} characters]`;
  const head = text.slice(0, Math.max(0, limit - mark.length));
  return head.replace(/[\ud800-\udbff]$/, "").toWellFormed() + mark;
}
