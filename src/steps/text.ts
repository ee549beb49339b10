import { reasonOf } from "../errors.js";
import type { Fields } from "../support/json.js";
import { isError, kindOf } from "../support/kinds.js";

/** The text that the model reads for a tool's value. Throws when the value has no honest text. */
export function textOf(value: unknown): string {
  if (typeof value === "string") return value;
  if (typeof value === "number" || typeof value === "bigint") return String(value);
  if (value === undefined) return "(no output)";
  if (typeof value === "function" || typeof value === "symbol") throw new Error(`it is a ${typeof value}`);
  return JSON.stringify(value, keepMeaning);
}

/** Keeps what JSON.stringify would throw on, or write as `null` or `{}`. */
function keepMeaning(this: Fields, key: string, value: unknown): unknown {
  if (typeof value === "bigint" || typeof value === "symbol") return value.toString();
  if (typeof value === "number") return Number.isFinite(value) ? value : String(value);
  if (typeof value === "function") return "[function]";
  if (value === null && kindOf(this[key]) === "Date") return "Invalid Date";
  if (typeof value !== "object" || value === null || Array.isArray(value)) return value;
  const kind = kindOf(value);
  if (/^(Map|Set|\w+Array)$/.test(kind)) return Array.from(value as Iterable<unknown>);
  if (isError(value)) return `${value.name}: ${reasonOf(value)}`;
  if (kind === "RegExp") return (value as RegExp).toString();
  if (/^(Number|String|Boolean|BigInt)$/.test(kind)) return value.valueOf();
  const name = (value.constructor as { name?: string } | undefined)?.name ?? "Object";
  const isPending = Symbol.asyncIterator in value || kind === "Promise" || kind === "Generator";
  if (isPending || (name !== "Object" && Object.keys(value).length === 0)) {
    throw new Error(`it holds ${name ? `a ${name}` : "a generator"}, whose content cannot be read as data`);
  }
  return value;
}

export const cutMark = (whole: string) => `\n[cut: the whole result has ${whole.length} characters]`;

/** At most `limit` characters of `text`, and a mark that says so if there were more. */
export function cutToLimit(text: string, limit: number): string {
  if (text.length <= limit) return text.toWellFormed();
  const mark = cutMark(text);
  const head = text.slice(0, Math.max(0, limit - mark.length));
  return head.replace(/[\ud800-\udbff]$/, "").toWellFormed() + mark;
}
