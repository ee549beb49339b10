import { type Connection, resolveConnection } from "../protocol/connection.js";
import { ToolLoopError } from "../errors.js";
import { type Exchange, loadRecording, recordFrom, replayFrom, saveRecording } from "./recording.js";
import type { Source } from "./source.js";

export interface RecordingOptions {
  /** Pass requests on to a real server, and write them to this file on `close()`. */
  record?: string;
  /** The real server. Default: DEEPSEEK_BASE_URL and DEEPSEEK_API_KEY. */
  upstream?: Partial<Connection>;
  /** Answer from this recording. */
  replay?: string;
}

/** The source that these options of the fake server ask for, if they ask for one. */
export async function openRecording(options: RecordingOptions): Promise<Source | undefined> {
  const { record, replay, upstream = {}, ...rest } = options;
  const [unknown] = Object.keys(rest);
  if (unknown) throw new ToolLoopError("invalid_options", `startFakeDeepSeek has no option "${unknown}".`);
  if (record !== undefined && replay !== undefined) {
    throw new ToolLoopError("invalid_options", "Give only one of script, record and replay.");
  }
  if (record !== undefined) {
    const connection = resolveConnection(upstream);
    const exchanges: Exchange[] = [];
    return { answer: recordFrom(connection, exchanges), save: () => saveRecording(record, exchanges, connection) };
  }
  if (replay === undefined) return undefined;
  const unused = await loadRecording(replay);
  return { answer: replayFrom(unused), unused };
}
