import { type Fields, excerpt, isRecord } from "../support/json.js";

const MAX_ARGUMENT_DEPTH = 100;

/** A call's arguments; or, when they cannot be used, their text and the reason. */
export type Arguments = { args: Fields; error?: undefined } | { args: string; error: string };

/** Reads the arguments of a finished call. Nothing is repaired, rounded or dropped. */
export function parseArguments(text: string): Arguments {
  if (text.trim() === "") return { args: {} };
  let args: unknown;
  try {
    args = JSON.parse(text);
  } catch {
    return { args: text, error: "they are not valid JSON" };
  }
  if (!isRecord(args)) return { args: text, error: "they are not a JSON object" };
  const error = findLoss(text);
  return error ? { args: text, error } : { args };
}

// A checkpoint turns {"lc": 1, "type": "constructor"} into an object, or fails to load.
const REVIVED = /"(constructor|secret|not_implemented|undefined)"/;
const TOKEN = /"[^"]*"(\s*:)?|[{}[\]]|-?\d[\d.eE+-]*/g;

/** Looks in valid JSON for what JSON.parse would change without a word. */
function findLoss(json: string): string | undefined {
  // With no escaped quote left, a string is whatever stands between two quotes.
  const plain = json.replaceAll("\\\\", "\\u005c").replaceAll('\\"', "\\u0022");
  const keysByDepth: Set<unknown>[] = [];
  const namesRevivedType = REVIVED.test(json);
  let key = "";
  for (const [token, colon] of plain.matchAll(TOKEN)) {
    if (colon) {
      key = JSON.parse(token.slice(0, -colon.length));
      const keys = keysByDepth.at(-1)!;
      if (keys.has(key)) return `the key "${excerpt(key, 60)}" appears twice`;
      keys.add(key);
    } else if (token === "{" || token === "[") {
      if (keysByDepth.push(new Set()) > MAX_ARGUMENT_DEPTH) {
        return `they nest more than ${MAX_ARGUMENT_DEPTH} levels deep`;
      }
    } else if (token === "}" || token === "]") {
      keysByDepth.pop();
    } else if (namesRevivedType && key === "lc" && [1, 2].includes(Number(token))) {
      return "LangChain would take them for one of its stored objects";
    } else if (token[0] !== '"' && !survivesParsing(token)) {
      return `the number ${excerpt(token, 60)} cannot be passed on exactly`;
    }
  }
  return undefined;
}

function survivesParsing(literal: string): boolean {
  const value = Number(literal);
  const spelledOut = !/e/i.test(literal);
  if (spelledOut && literal.length <= 15) return true;
  if (spelledOut && Math.abs(value) > Number.MAX_SAFE_INTEGER) return false;
  return Number.isFinite(value) && significantDigits(literal) === significantDigits(String(value));
}

const significantDigits = (literal: string) => /[1-9](\d*[1-9])?/.exec(literal.replace(/e.*|\./gi, ""))?.[0];
