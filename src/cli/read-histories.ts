import type { CheckOptions } from "../messages/check.js";
import { ToolLoopError, reasonOf } from "../errors.js";
import { readText } from "../node/files.js";
import { asRecord, tryParse } from "../support/json.js";
import { isThinking, toolNames } from "../protocol/request-body.js";

export interface SavedHistory {
  messages: unknown[];
  /** What a request body says about thinking and tools. */
  options: CheckOptions;
}

/** The histories in a file: one, or one a line when JSON Lines holds whole requests. */
export async function readHistories(file: string): Promise<SavedHistory[]> {
  const values = parseJsonOrLines(await readText(file), file);
  const histories = values.map(asHistory);
  return histories.every((history) => history !== undefined) ? histories : [{ messages: values, options: {} }];
}

function asHistory(value: unknown): SavedHistory | undefined {
  if (Array.isArray(value)) return { messages: value, options: {} };
  const body = asRecord(value);
  // A request body, a run's result, or a graph's state or state snapshot.
  const messages = body.messages ?? asRecord(body.values).messages;
  if (!Array.isArray(messages)) return undefined;
  return {
    messages,
    options: "model" in body ? { thinking: isThinking(body), tools: toolNames(body).length > 0 } : {},
  };
}

function parseJsonOrLines(text: string, file: string): unknown[] {
  const invalid = (why: string) => new ToolLoopError("invalid_file", `Cannot read ${file}: ${why}`);
  if (text.trim() === "") throw invalid("it is empty.");
  try {
    return [JSON.parse(text)];
  } catch (error) {
    const lines = text.split(/\r\n|\r|\n/);
    if (typeof tryParse(lines.find((line) => line.trim())!.trim()) !== "object") {
      const position = /position (\d+)/.exec(reasonOf(error))?.[1];
      const where = position ? ` on line ${text.slice(0, Number(position)).split("\n").length}` : "";
      throw invalid(`it is not valid JSON${where} (${reasonOf(error)}). Save it with JSON.stringify or json.dumps.`);
    }
    return lines.flatMap((line, index) => {
      if (line.trim() === "") return [];
      const value = tryParse(line);
      if (value === undefined)
        throw invalid(`line ${index + 1} is not valid JSON. JSON Lines has one whole value a line.`);
      return [value];
    });
  }
}
