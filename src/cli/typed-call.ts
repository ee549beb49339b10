import type { ScriptedCall } from "../offline/script.js";
import { isRecord, tryParse } from "../support/json.js";

const CALL = /^([A-Za-z_][\w.-]*)(?:[(（](.*)[)）]| *([{｛].*))$/s;
const STRING = String.raw`"(?:\\.|[^"\\])*"|'[^']*'|“[^”]*”|‘[^’]*’`;
const TOKEN = new RegExp(String.raw`(${STRING})|([\p{L}_$][\p{L}\d_$]*)\s*[:=：]|[！-～]`, "gu");

/** JSON for what people type: bare keys, other quotes, and the wide punctuation of a Chinese keyboard. */
const toJson = (text: string) =>
  text.replace(TOKEN, (token, string?: string, key?: string) => {
    if (string) return string.startsWith('"') ? string : JSON.stringify(string.slice(1, -1));
    return key ? `"${key}":` : token.normalize("NFKC");
  });

/**
 * The call that a line makes: `multiply(3, 2)`, `multiply(a: 3, b: 2)` or `multiply {"a": 3, "b": 2}`.
 * "text" when it is no call, and "unreadable" when its arguments make no sense.
 */
export function parseTypedCall(
  line: string,
  parametersOf: (name: string) => string[] | undefined,
): ScriptedCall | "text" | "unreadable" {
  const [, name, inner, object] = CALL.exec(line) ?? [];
  if (name === undefined) {
    const start = /^[\w.-]+(?=[(（]|$)/.exec(line)?.[0];
    return start && parametersOf(start) ? "unreadable" : "text";
  }
  const json = toJson(inner ?? object!);
  // Sent as it was typed, so that a long number keeps its digits.
  const named = [json, `{${json}}`].find((text) => isRecord(tryParse(text)));
  if (named) return { name, args: named };
  const values = tryParse(`[${json}]`);
  if (!Array.isArray(values)) return parametersOf(name) ? "unreadable" : "text";
  const keys = parametersOf(name) ?? values.map((_, index) => String.fromCharCode(97 + index));
  if (values.length > keys.length) return "unreadable";
  const isFlat = values.every((value) => typeof value !== "object");
  const texts = isFlat ? json.match(new RegExp(`${STRING}|[^\\s,]+`, "g"))! : values.map((v) => JSON.stringify(v));
  return { name, args: `{${texts.map((text, index) => `${JSON.stringify(keys[index])}: ${text}`).join(", ")}}` };
}
