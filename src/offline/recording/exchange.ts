import type { Fields } from "../../support/json.js";
import type { ScriptedError, ScriptedReply } from "../script.js";

export type RecordedReply = ScriptedReply | ScriptedError;

export interface Request extends Fields {
  messages: unknown[];
}

/** A request that was passed on. It has no reply if its client left first. */
export interface Exchange {
  request: Request;
  reply?: RecordedReply;
}

/** An exchange from a file. */
export interface StoredExchange {
  /** The number of messages in its request. */
  size: number;
  /** Made when it is needed, since all requests together are far larger than their conversation. */
  request(received?: Fields): Request;
  reply: RecordedReply;
}

export interface Recording {
  exchanges: StoredExchange[];
  /** The kinds of placeholder in it. */
  masked: string[];
  /** The test file that made it, from the recording's folder. */
  testFile?: string;
}
