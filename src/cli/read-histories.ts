import { checkOptionsOf } from "../deepseek/rules.js";
import { ToolLoopError, reasonOf } from "../errors.js";
import { findJsonFault, findLoss } from "../messages/arguments.js";
import type { CheckOptions } from "../messages/check.js";
import { readText } from "../platform/node/files.js";
import { type Fields, asRecord, excerpt, tryParse } from "../support/json.js";

export interface SavedHistory {
  messages: unknown[];
  /** What a request body says about thinking, tools and the model. */
  options: CheckOptions;
  /** The other fields of the object that held the messages. */
  around: Fields;
}

/** Where other APIs' requests keep their messages. */
const FOREIGN_LISTS = { contents: "Gemini's format", input: "OpenAI's Responses format" };

/**
 * The histories in a file: one, or one a line when JSON Lines holds whole requests. A number that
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
  const histories = values.map(asHistory);
  if (histories.every((history) => history !== undefined)) return histories;
  for (const [field, format] of Object.entries(FOREIGN_LISTS)) {
    if (!Array.isArray(asRecord(values[0])[field])) continue;
    throw invalid(`it is in ${format} (it has "${field}"). Convert it to the Chat Completions format first.`);
  }
  return [{ messages: values, options: {}, around: {} }];
}

function asHistory(value: unknown): SavedHistory | undefined {
  if (Array.isArray(value)) return { messages: value, options: {}, around: {} };
  // A request body, a run's result, or a graph's state or state snapshot.
  const { messages: own, ...around } = asRecord(value);
  const messages = own ?? asRecord(around.values).messages;
  if (!Array.isArray(messages)) return undefined;
  return { messages, options: "model" in around ? checkOptionsOf(around) : {}, around };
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
