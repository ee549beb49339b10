import { checkOptionsOf } from "../deepseek/rules.js";
import { ToolLoopError, reasonOf } from "../errors.js";
import { findJsonFault, findLoss } from "../messages/arguments.js";
import type { CheckOptions } from "../messages/check.js";
import { readText } from "../platform/node/files.js";
import { type Fields, asRecord, excerpt, isRecord, tryParse } from "../support/json.js";

export interface SavedHistory {
  messages: unknown[];
  /** Where it stands in the file, such as `request.messages`. It is "" for the file's own array or `messages`. */
  path: string;
  /** What a request body says about thinking, tools and the model. */
  options: CheckOptions;
  /** The other fields of the object that held the messages. */
  around: Fields;
}

/** Where other APIs' requests keep their messages. */
const FOREIGN_LISTS = { contents: "Gemini's format", input: "OpenAI's Responses format" };

/**
 * The histories in a file of JSON or JSON Lines. A number that
 * JavaScript would round is refused, unless `exactNumbers` keeps it for `restoreNumbers`.
 */
export async function readHistories(file: string, { exactNumbers = false } = {}): Promise<SavedHistory[]> {
  const invalid = (why: string) => new ToolLoopError("invalid_file", `Cannot read ${file}: ${why}`);
  const values = splitJsonOrLines(await readText(file), invalid).map((json) => {
    let [marked, from] = ["", 0];
    const onRoundedNumber = (literal: string, offset: number) => {
      if (!exactNumbers) throw invalid(`the number ${excerpt(literal, 60)} would be rounded. Put it in quotes.`);
      marked += `${json.slice(from, offset)}"${MARK}${literal}"`;
      from = offset + literal.length;
    };
    const loss = findLoss(json, { onRoundedNumber });
    if (loss)
      throw invalid(loss.startsWith("the key") ? `${loss} in one object. Remove one.` : `its values ${loss.slice(5)}.`);
    return from === 0 ? JSON.parse(json) : JSON.parse(marked + json.slice(from), reviveExactNumber);
  });
  for (const [field, format] of Object.entries(FOREIGN_LISTS)) {
    if (!Array.isArray(asRecord(values[0])[field]) || "messages" in asRecord(values[0])) continue;
    throw invalid(`it is in ${format} (it has "${field}"). Convert it to the Chat Completions format first.`);
  }
  const whole = values.length === 1 && !looksLikeMessage(values[0]) ? values[0] : values;
  const found = findHistories(whole, "");
  return found.length > 0
    ? found
    : [{ messages: Array.isArray(whole) ? whole : values, path: "", options: {}, around: {} }];
}

function looksLikeMessage(value: unknown): boolean {
  if (!isRecord(value)) return false;
  const body = [value.kwargs, value.data, value].find(isRecord)!;
  return typeof value.role === "string" || ("content" in body && typeof value.type === "string");
}

/** The one rule: a history is an array under the key `messages`, or any array that holds a message, at any depth. */
function findHistories(value: unknown, path: string): SavedHistory[] {
  if (Array.isArray(value)) {
    if (value.some(looksLikeMessage)) return [{ messages: value, path, options: {}, around: {} }];
    const found = value.map((item, index) => findHistories(item, `${path}[${index}]`));
    // In a list of histories, an item that holds none must not pass unchecked.
    const odd =
      path === "" && found.some((each) => each.length > 0) ? found.findIndex((each) => each.length === 0) : -1;
    return odd < 0
      ? found.flat()
      : found.with(odd, [{ messages: [value[odd]].flat(), path: `[${odd}]`, options: {}, around: {} }]).flat();
  }
  if (!isRecord(value)) return [];
  const step = (key: string) =>
    /^[a-z_]\w*$/i.test(key) ? `${path && `${path}.`}${key}` : `${path}[${JSON.stringify(key)}]`;
  const { messages: own, ...around } = value;
  // A graph's state snapshot has its history in `values`, and copies of some messages elsewhere.
  const messages = own ?? asRecord(around.values).messages;
  if (!Array.isArray(messages)) return Object.entries(value).flatMap(([key, each]) => findHistories(each, step(key)));
  const options = "model" in around ? checkOptionsOf(around) : {};
  return [{ messages, path: path && step(own ? "messages" : "values.messages"), options, around }];
}

/** The JSON texts in a file: the whole, or its lines. */
function splitJsonOrLines(text: string, invalid: (why: string) => Error): string[] {
  if (text.trim() === "") throw invalid("it is empty.");
  try {
    JSON.parse(text);
    return [text];
  } catch (error) {
    const lines = text.split(/\r\n|\r|\n/);
    if (typeof tryParse(lines.find((line) => line.trim())!.trim()) !== "object") {
      const line = text.slice(0, findJsonFault(text)).split("\n").length;
      throw invalid(
        `it is not valid JSON on line ${line} (${reasonOf(error)}). Save it with JSON.stringify or json.dumps.`,
      );
    }
    return lines.flatMap((line, index) => {
      if (line.trim() === "") return [];
      if (tryParse(line) === undefined)
        throw invalid(`line ${index + 1} is not valid JSON. JSON Lines has one whole value a line.`);
      return [line];
    });
  }
}

const MARK = `exact-${crypto.randomUUID()}:`;
const WRITTEN = new RegExp(String.raw`(\\{0,15})"${MARK}([^"\\]+)\1"`, "g");

/** A number that JavaScript would round. It travels as a marked string, which `restoreNumbers` undoes. */
class ExactNumber {
  constructor(private readonly marked: string) {}

  toJSON(): string {
    return this.marked;
  }
}

const reviveExactNumber = (_key: string, value: unknown) =>
  typeof value === "string" && value.startsWith(MARK) ? new ExactNumber(value) : value;

/** Puts the digits back into a text that holds such numbers, even inside a JSON string. */
export const restoreNumbers = (text: string) => (text.includes(MARK) ? text.replace(WRITTEN, "$2") : text);
