import { scanJson, survivesParsing } from "../messages/arguments.js";

const MARK = `exact-${crypto.randomUUID()}:`;
const WRITTEN = new RegExp(String.raw`(\\{0,15})"${MARK}([^"\\]+)\1"`, "g");

/** A number that JavaScript would round. It travels as a marked string, which `restoreNumbers` undoes. */
class ExactNumber {
  constructor(private readonly marked: string) {}

  toJSON(): string {
    return this.marked;
  }
}

const isRounded = (token: string) => /^[-\d]/.test(token) && !survivesParsing(token);

export function findRoundedNumber(json: string): string | undefined {
  for (const [token] of scanJson(json)) if (isRounded(token)) return token;
  return undefined;
}

/** Parses valid JSON, and keeps each number's digits. */
export function parseExactly(json: string): unknown {
  let [marked, from] = ["", 0];
  for (const { 0: token, index } of scanJson(json)) {
    if (!isRounded(token)) continue;
    marked += `${json.slice(from, index)}"${MARK}${token}"`;
    from = index + token.length;
  }
  if (from === 0) return JSON.parse(json);
  return JSON.parse(marked + json.slice(from), (_key, value: unknown) =>
    typeof value === "string" && value.startsWith(MARK) ? new ExactNumber(value) : value,
  );
}

/** Puts the digits back into a text that holds values from `parseExactly`, even inside a JSON string. */
export const restoreNumbers = (text: string) => (text.includes(MARK) ? text.replace(WRITTEN, "$2") : text);
