import { existsSync } from "node:fs";
import { type Connection, resolveConnection } from "../../deepseek/connection.js";
import { ToolLoopError, invalidOptions, requireKnown } from "../../errors.js";
import { readText } from "../../platform/node/files.js";
import type { Source } from "../fake-server/script.js";
import { type Mask, Masks } from "../snapshots/mask.js";
import { parseRecording } from "./file.js";
import { type Ignorable, replayFrom } from "./replay.js";

export interface RecordingOptions {
  /** Replay this file. If it is missing and a key is set, record it, though never in CI. */
  recording?: string;
  /** Pass requests on to a real server, and write them to this file on `close()`. */
  record?: string;
  /** Answer from this recording. */
  replay?: string;
  /** The real server. Default: DEEPSEEK_BASE_URL and DEEPSEEK_API_KEY. */
  upstream?: Partial<Connection>;
  /** Values that change from run to run, which the file then does not hold: `[{ key: "createdAt" }, /ORD-\d+/]`. */
  mask?: readonly Mask[];
  /** In a replay, these parts of a request may differ from the recording. */
  ignore?: readonly Ignorable[];
}

const MODES = ["recording", "record", "replay"] as const;

function requireMayRecord(file: string, { baseURL, apiKey }: Partial<Connection>): void {
  const { CI = "", DEEPSEEK_API_KEY, DEEPSEEK_BASE_URL } = process.env;
  const missing = (why: string) =>
    new ToolLoopError("invalid_file", `Cannot replay ${file}: there is no such file. ${why}`);
  if (!/^(|0|false)$/i.test(CI)) throw missing("Nothing is recorded in CI: record it on your machine, and commit it.");
  if (![apiKey, baseURL, DEEPSEEK_API_KEY, DEEPSEEK_BASE_URL].some((setting) => setting?.trim())) {
    throw missing("Set DEEPSEEK_API_KEY in the shell, and run again to record it.");
  }
}

/** The source that these options of the fake server ask for, if they ask for one. */
export async function openRecording(options: RecordingOptions): Promise<Source | undefined> {
  const { upstream = {}, mask, ignore = [] } = options;
  requireKnown("startFakeDeepSeek", options, ["script", "models", "inProcess", ...MODES, "upstream", "mask", "ignore"]);
  requireKnown("upstream", upstream, ["baseURL", "apiKey"]);
  const [mode, other] = MODES.filter((name) => options[name] !== undefined);
  if (other) throw invalidOptions(`Give only one of ${mode} and ${other}.`);
  if (!mode) {
    const [idle] = Object.keys(options);
    if (idle) throw invalidOptions(`${idle} goes with recording, record or replay.`);
    return undefined;
  }
  const file = options[mode];
  if (typeof file !== "string" || file === "") throw invalidOptions(`${mode} must be the path of a file.`);

  if (!Array.isArray(ignore as unknown) || ignore.some((part) => part !== "system" && part !== "tools")) {
    throw invalidOptions('ignore must be an array of "system" and "tools".');
  }
  const masks = new Masks(mask);
  const isAutomatic = mode === "recording";
  if (mode === "replay" || (isAutomatic && existsSync(file))) {
    return replayFrom(file, parseRecording(file, await readText(file)), masks, ignore);
  }
  if (isAutomatic) requireMayRecord(file, upstream);
  // Reading a reply needs LangChain, which a replay does not.
  const { recordTo } = await import("./record.js");
  return recordTo(file, { upstream: resolveConnection(upstream), masks, isAutomatic });
}
