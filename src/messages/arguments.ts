import { type Fields, excerpt, isRecord } from "../support/json.js";

const MAX_ARGUMENT_DEPTH = 100;

export const NOT_JSON = "they are not valid JSON";

/** A call's arguments; or, when they cannot be used, their text and the reason. */
export type Arguments = { args: Fields; error?: undefined } | { args: string; error: string };

/** Reads the arguments of a finished call. Nothing is repaired, rounded or dropped. */
export function parseArguments(text: string): Arguments {
  if (text.trim() === "") return { args: {} };
  let args: unknown;
  try {
    args = JSON.parse(text);
  } catch {
    return { args: text, error: NOT_JSON };
  }
  if (!isRecord(args)) return { args: text, error: "they are not a JSON object" };
  const error = findLoss(text);
  return error ? { args: text, error } : { args };
}

// A checkpoint turns {"lc": 1, "type": "constructor"} into an object, or fails to load.
const REVIVED = /"(constructor|secret|not_implemented|undefined)"/;
const TOKEN = /"[^"]*"(\s*:)?|[{}[\]]|-?\d[\d.eE+-]*/g;

/** The strings, keys, brackets and numbers of valid JSON. Read a string's text from `json`, by its index. */
export const scanJson = (json: string) =>
  // With no escaped quote left, a string is whatever stands between two quotes.
  json.replaceAll("\\\\", "__").replaceAll('\\"', "__").matchAll(TOKEN);

/** Follows the nesting of valid JSON, and the keys that each open object has so far. */
class Keys {
  last = "";
  private readonly open: Set<string>[] = [];

  constructor(private readonly json: string) {}

  get depth(): number {
    return this.open.length;
  }

  /** True when the token is a key that its object has already. */
  isRepeat({ 0: token, 1: colon, index }: RegExpExecArray): boolean {
    if (token === "{" || token === "[") this.open.push(new Set());
    else if (token === "}" || token === "]") this.open.pop();
    if (!colon) return false;
    this.last = JSON.parse(this.json.slice(index, index + token.length - colon.length));
    const keys = this.open.at(-1)!;
    return keys.size === keys.add(this.last).size;
  }
}

export function findRepeatedKey(json: string): string | undefined {
  const keys = new Keys(json);
  for (const match of scanJson(json)) if (keys.isRepeat(match)) return keys.last;
  return undefined;
}

/** Looks in valid JSON for what JSON.parse would change without a word. */
export function findLoss(json: string): string | undefined {
  const keys = new Keys(json);
  const namesRevivedType = REVIVED.test(json);
  for (const match of scanJson(json)) {
    if (keys.isRepeat(match)) return `the key "${excerpt(keys.last, 60)}" appears twice`;
    if (keys.depth > MAX_ARGUMENT_DEPTH) return `they nest more than ${MAX_ARGUMENT_DEPTH} levels deep`;
    const [token] = match;
    if (!/^[-\d]/.test(token)) continue;
    if (namesRevivedType && keys.last === "lc" && [1, 2].includes(Number(token))) {
      return "LangChain would take them for one of its stored objects";
    }
    if (!survivesParsing(token)) return `the number ${excerpt(token, 60)} cannot be passed on exactly`;
  }
  return undefined;
}

export function survivesParsing(literal: string): boolean {
  const value = Number(literal);
  const spelledOut = !/e/i.test(literal);
  if (spelledOut && literal.length <= 15) return true;
  if (spelledOut && Math.abs(value) > Number.MAX_SAFE_INTEGER) return false;
  return Number.isFinite(value) && significantDigits(literal) === significantDigits(String(value));
}

const significantDigits = (literal: string) => /[1-9](\d*[1-9])?/.exec(literal.replace(/e.*|\./gi, ""))?.[0];

const SPACE = /[ \t\r\n]*/y;
const LITERAL = /true|false|null|-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?/y;
// oxlint-disable-next-line no-control-regex -- JSON forbids these in a string
const STRING_PIECE = /[^"\\\0-\x1f]+|\\["\\/bfnrt]|\\u[\da-fA-F]{4}/y;

/** The index of the first character that is not JSON. Engines' own errors differ, and some give no place. */
export function findJsonFault(text: string): number {
  let at = 0;
  const match = (pattern: RegExp) => {
    pattern.lastIndex = at;
    return pattern.test(text) && ((at = pattern.lastIndex), true);
  };
  const take = (mark: string) => match(SPACE) && text[at] === mark && ++at > 0;
  const takeRestOfString = () => {
    while (match(STRING_PIECE));
    return text[at] === '"' && ++at > 0;
  };

  const closers: string[] = [];
  for (;;) {
    if (closers.at(-1) === "}" && !(take('"') && takeRestOfString() && take(":"))) return at;
    const closer = take("{") ? "}" : take("[") ? "]" : undefined;
    if (closer && !take(closer)) {
      closers.push(closer);
      continue;
    }
    if (!closer && !(take('"') ? takeRestOfString() : match(LITERAL))) return at;
    while (closers.length > 0 && take(closers.at(-1)!)) closers.pop();
    if (closers.length === 0) return (match(SPACE), at);
    if (!take(",")) return at;
  }
}
