import { type JSONVisitor, printParseErrorCode, visit } from "jsonc-parser";
import { type Fields, excerpt, isRecord } from "../support/json.js";

const MAX_ARGUMENT_DEPTH = 100;
const MAX_FILE_DEPTH = 1000;

export const NOT_OBJECT = "they are not a JSON object";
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
  if (!isRecord(args)) return { args: text, error: NOT_OBJECT };
  const error = findLoss(text);
  return error ? { args: text, error } : { args };
}

/** Visits a JSON text until a visitor calls `stop`, and gives the value that it stopped with. */
function visitUntil<T>(json: string, visitorOf: (stop: (found: T) => never) => JSONVisitor): T | undefined {
  const outcome: { found?: T } = {};
  const stop = (found: T) => {
    throw Object.assign(outcome, { found });
  };
  try {
    visit(json, visitorOf(stop), { disallowComments: true });
  } catch (thrown) {
    if (thrown !== outcome) throw thrown;
  }
  return outcome.found;
}

/** The length of the object or array that `text` begins with, if it is whole. */
export function lengthOfJsonValue(text: string): number | undefined {
  let depth = 0;
  return visitUntil<number | undefined>(text, (stop) => {
    const open = () => {
      if (++depth > MAX_FILE_DEPTH) stop(undefined);
    };
    const close = (offset: number) => --depth === 0 && stop(offset + 1);
    return {
      onObjectBegin: open,
      onArrayBegin: open,
      onObjectEnd: close,
      onArrayEnd: close,
      onError: () => stop(undefined),
    };
  });
}

// A checkpoint turns {"lc": 1, "type": "constructor"} into an object, or fails to load.
const REVIVED_TYPE = /"(constructor|secret|not_implemented|undefined)"/;

/** Looks in valid JSON for what JSON.parse would change silently. A file has other limits than arguments. */
export function findLoss(json: string, inFile?: { onRoundedNumber(literal: string, offset: number): void }) {
  const maxDepth = inFile ? MAX_FILE_DEPTH : MAX_ARGUMENT_DEPTH;
  const openKeys: Set<string>[] = [];
  let lastKey = "";
  return visitUntil<string>(json, (stop) => {
    const open = () => {
      if (openKeys.push(new Set()) > maxDepth) stop(`they nest more than ${maxDepth} levels deep`);
    };
    const close = () => void openKeys.pop();
    return {
      onObjectBegin: open,
      onArrayBegin: open,
      onObjectEnd: close,
      onArrayEnd: close,
      onObjectProperty(key) {
        if (openKeys.at(-1)!.has(key)) stop(`the key "${excerpt(key, 60)}" appears twice`);
        openKeys.at(-1)!.add((lastKey = key));
      },
      onLiteralValue(value, offset, length) {
        if (typeof value !== "number") return;
        const isStoredObject = !inFile && lastKey === "lc" && (value === 1 || value === 2) && REVIVED_TYPE.test(json);
        if (isStoredObject) stop("LangChain would take them for one of its stored objects");
        const literal = json.slice(offset, offset + length);
        if (survivesParsing(literal)) return;
        if (inFile) inFile.onRoundedNumber(literal, offset);
        else stop(`the number ${excerpt(literal, 60)} cannot be passed on exactly`);
      },
    };
  });
}

function survivesParsing(literal: string): boolean {
  const value = Number(literal);
  const spelledOut = !/e/i.test(literal);
  if (spelledOut && literal.length <= 15) return true;
  if (spelledOut && Math.abs(value) > Number.MAX_SAFE_INTEGER) return false;
  return Number.isFinite(value) && significantDigits(literal) === significantDigits(String(value));
}

const significantDigits = (literal: string) => /[1-9](\d*[1-9])?/.exec(literal.replace(/e.*|\./gi, ""))?.[0];

// oxlint-disable-next-line no-control-regex -- JSON forbids these in a string
const VALID_START = /^(?:"(?:[^"\\\0-\x1f]+|\\["\\/bfnrt]|\\u[\da-fA-F]{4})*|true|false|null|-?\d+(?:\.\d+)?)?/;

/** The index of the first character that is not JSON. Engines' own errors differ, and some give no place. */
export function findJsonFault(text: string): number {
  let depth = 0;
  const fault = visitUntil<number>(text, (stop) => {
    const open = (offset: number) => {
      if (++depth > MAX_FILE_DEPTH) stop(offset);
    };
    const close = () => depth--;
    const onError = (code: number, offset: number, length: number) => {
      // The parser reports a whole token. If that could stand here, the fault is where it stops being valid.
      const isInToken = /^(Invalid(?!Comment)|UnexpectedEndOf(?!Comment))/.test(printParseErrorCode(code));
      const isWellPlaced =
        isInToken && findJsonFault(`${text.slice(0, offset)} ${text[offset] === '"' ? '""' : "0"}`) > offset + 1;
      stop(offset + (isWellPlaced ? VALID_START.exec(text.slice(offset, offset + length))![0].length : 0));
    };
    return { onObjectBegin: open, onArrayBegin: open, onObjectEnd: close, onArrayEnd: close, onError };
  });
  return fault ?? text.length;
}
