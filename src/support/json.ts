export type Fields = Record<string, unknown>;

export const isRecord = (value: unknown): value is Fields =>
  typeof value === "object" && value !== null && !Array.isArray(value);

// Replies and saved files hold anything; these read a missing or mistyped field as empty.
export const asRecord = (value: unknown): Fields => (isRecord(value) ? value : {});
export const asArray = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);
export const asString = (value: unknown): string => (typeof value === "string" ? value : "");

/** The value of a JSON text, or undefined when it is not JSON. */
export function tryParse(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

export function isSameJson(a: unknown, b: unknown): boolean {
  if (a === b) return true;
  if (typeof a !== "object" || typeof b !== "object" || !a || !b || Array.isArray(a) !== Array.isArray(b)) return false;
  const keys = Object.keys(a);
  return (
    keys.length === Object.keys(b).length && keys.every((key) => isSameJson((a as Fields)[key], (b as Fields)[key]))
  );
}

/** One line of JSON with sorted keys. Values that JSON lacks (bigint, NaN) are spelled out. */
export function stableJson(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(stableJson).join(", ")}]`;
  if (!isRecord(value)) return typeof value === "string" ? JSON.stringify(value) : String(value);
  // By its tag, since instanceof fails across Jest's sandbox.
  const tag = (value as Partial<Set<unknown>>)[Symbol.toStringTag];
  if (tag === "Map" || tag === "Set") return `${tag} ${stableJson([...(value as unknown as Set<unknown>)])}`;
  if (typeof value.toJSON === "function") return stableJson(value.toJSON());
  const keys = Object.keys(value).filter((key) => value[key] !== undefined);
  const entries = keys.toSorted().map((key) => `${JSON.stringify(key)}: ${stableJson(value[key])}`);
  return `{${entries.join(", ")}}`;
}

export const excerpt = (text: string, length = 300) =>
  text.length > length ? `${text.slice(0, length).toWellFormed()}…` : text;

export interface JsonDifference {
  path: string;
  left: string;
  right: string;
}

/** Each place where two JSON values differ, and what they hold there. It looks inside two texts that are JSON. */
export function* jsonDifferences(left: unknown, right: unknown, path = ""): Generator<JsonDifference, undefined> {
  if (left === right) return;
  const [a, b] = [left, right].map((side) => (typeof side === "string" && isExactJson(side) ? JSON.parse(side) : side));
  const areArrays = Array.isArray(a) && Array.isArray(b);
  const isOnlyOrder = typeof left === "string" && isSameJson(a, b);
  if (typeof left !== typeof right || isOnlyOrder || !(areArrays || (isRecord(a) && isRecord(b)))) {
    yield { path, left: stableJson(left), right: stableJson(right) };
    return;
  }
  for (const key of new Set([...Object.keys(a), ...Object.keys(b)])) {
    yield* jsonDifferences(
      (a as Fields)[key],
      (b as Fields)[key],
      path + (areArrays ? `[${key}]` : path ? `.${key}` : key),
    );
  }
}

/** True for an object or an array that is written exactly as JSON.stringify writes it. Parsing it loses nothing. */
export function isExactJson(text: string): boolean {
  try {
    return /^[[{]/.test(text) && JSON.stringify(JSON.parse(text)) === text;
  } catch {
    return false;
  }
}

const JSON_TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|[[\]{},:]|[^[\]{},:"]+/g;
const LONGEST_DATA_LINE = 80;
const DEEPEST_DATA = 100;

/**
 * The lines of compact JSON: one if it is short, else a key or an item a line. It adds only spaces, so two texts
 * never print alike. It reads tokens, since a mask may have left `<time>` for a number. Undefined if it cannot.
 */
export function layOutJson(json: string): string[] | undefined {
  const tokens = json.match(JSON_TOKEN) ?? [];
  if (tokens.join("") !== json) return undefined;
  // For each open bracket, the lines of each of its items.
  const open = [{ bracket: "", items: [[""]] }];
  const append = ([first, ...rest]: string[]) => {
    const item = open.at(-1)!.items.at(-1)!;
    item[item.length - 1] += first!;
    for (const line of rest) item.push(line);
  };
  for (const token of tokens) {
    if (token === "{" || token === "[") open.push({ bracket: token, items: [[""]] });
    else if (token === "," && open.length > 1) {
      append([","]);
      open.at(-1)!.items.push([""]);
    } else if ((token === "}" || token === "]") && open.length > 1) {
      const { bracket, items } = open.pop()!;
      const lines = items.flat();
      const oneLine = bracket + lines.join(" ") + token;
      append(oneLine.length <= LONGEST_DATA_LINE ? [oneLine] : [bracket, ...lines.map((line) => `  ${line}`), token]);
    } else append([token === ":" ? ": " : token]);
    if (open.length > DEEPEST_DATA) return undefined;
  }
  return open.length === 1 && /^[[{]/.test(json) ? open[0]!.items[0] : undefined;
}

/** "Date", "Map", "Error"... Unlike `instanceof`, it holds across Jest's sandbox and a page's frames. */
export const kindOf = (value: unknown) => Object.prototype.toString.call(value).slice(8, -1);

export const isError = (value: unknown): value is Error => value instanceof Error || kindOf(value) === "Error";

/** Excerpts of two texts that start near their first differing character, so that a long one shows its change. */
export function excerptsOfDifference(left: string, right: string): [string, string] {
  let same = 0;
  while (same < left.length && left[same] === right[same]) same++;
  const cut = (text: string) => (same > 200 ? `…${excerpt(text.slice(same - 60).toWellFormed())}` : excerpt(text));
  return [cut(left), cut(right)];
}

export const isPlainObject = (value: unknown): value is Record<string, unknown> => {
  const prototype: unknown = typeof value === "object" && value !== null ? Object.getPrototypeOf(value) : undefined;
  // Not `=== Object.prototype`: Jest's sandbox has an Object of its own.
  return prototype === null || (prototype !== undefined && Object.getPrototypeOf(prototype) === null);
};

/** A deep copy of arrays and plain objects. What a schema's transform made, such as a URL, is shared. */
export function copyData<T>(value: T): T {
  if (Array.isArray(value)) return value.map(copyData) as T;
  if (!isPlainObject(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, each]) => [key, copyData(each)])) as T;
}

export const mapStrings = <T>(value: T, change: (text: string) => string): T =>
  JSON.parse(JSON.stringify(value), (_key, each: unknown) => (typeof each === "string" ? change(each) : each));
