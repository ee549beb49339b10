import { hideKey } from "../../deepseek/connection.js";
import { ToolLoopError, reasonOf } from "../../errors.js";
import { type Fields, asRecord, isRecord, mapStrings, tryParse } from "../../support/json.js";
import type { Masks } from "../snapshots/mask.js";
import type { RecordedExchange, Recording } from "./exchange.js";
import { readVersion1 } from "./version-1.js";
import { readVersion2, writeConversations } from "./version-2.js";

const FORMAT = "deepseek-tool-loop recording";
const READERS = new Map<unknown, (file: Fields) => Recording>([
  [1, readVersion1],
  [2, readVersion2],
]);
const LINE_WIDTH = 120;

export function parseRecording(file: string, text: string): Recording {
  const invalid = (why: string) => new ToolLoopError("invalid_file", `Cannot replay ${file}: ${why}`);
  const content = asRecord(tryParse(text));
  if (content.format !== FORMAT) throw invalid("it is not valid JSON, or not a recording. Record it again.");
  const read = READERS.get(content.version);
  if (!read)
    throw invalid(`it has version ${JSON.stringify(content.version)}, and this release reads 1 and 2. Upgrade.`);
  try {
    return read(content);
  } catch (error) {
    throw invalid(`${reasonOf(error)}. Record it again.`);
  }
}

/** JSON in which each entry starts a line, and whatever fits on its line stays there. */
function layOut(value: unknown, indent = ""): string {
  const line = JSON.stringify(value);
  const fits = indent.length > 4 && (line.length + indent.length <= LINE_WIDTH || indent.length > 24);
  const inner = `${indent}  `;
  const block = (open: string, items: string[], close: string) =>
    `${open}\n${inner}${items.join(`,\n${inner}`)}\n${indent}${close}`;
  if (fits || line.length === 2) return line;
  if (Array.isArray(value) && value.some((item) => typeof item === "object")) {
    return block(
      "[",
      value.map((item) => layOut(item ?? null, inner)),
      "]",
    );
  }
  if (!isRecord(value)) return line;
  const entries = Object.entries(value).filter(([, item]) => item !== undefined);
  return block(
    "{",
    entries.map(([key, item]) => `${JSON.stringify(key)}: ${layOut(item, inner)}`),
    "}",
  );
}

export function printRecording(exchanges: RecordedExchange[], masks: Masks, testFile?: string, apiKey = ""): string {
  const answered = exchanges.filter((exchange): exchange is Required<RecordedExchange> => !!exchange.reply);
  const conversations = mapStrings(writeConversations(answered, masks), (text) => hideKey(text, apiKey));
  const masked = masks.kinds.length > 0 ? masks.kinds : undefined;
  return `${layOut({ format: FORMAT, version: 2, testFile, masked, conversations })}\n`;
}
