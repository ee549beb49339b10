import type { ChatRequest } from "../../deepseek/api-types.js";
import { type Fields, isRecord, stableJson } from "../../support/json.js";

/** The body of a request, as it arrived. */
export type FakeRequest = ChatRequest;

export interface ScriptedCall {
  name: string;
  /** A string is sent as it is, so it can be malformed on purpose. */
  args?: Fields | string;
  id?: string;
}

/** A completion, sent as JSON or as a stream, whichever was asked for. */
export interface ScriptedReply {
  text?: string;
  reasoning?: string;
  calls?: ScriptedCall[];
  /** What DeepSeek's own tools did, and the citations that came of it. Both are in the API's format. */
  serverToolCalls?: unknown[];
  annotations?: unknown[];
  /** Any other field of the message, such as `title`. */
  fields?: Fields;
  /** The entries of `logprobs.content`, or the whole of `logprobs`. */
  logprobs?: unknown[] | Fields;
  /** Default: "tool_calls" when there are calls, else "stop". */
  finishReason?: string;
  /** In the API's format. There is none unless you give it. */
  usage?: Fields;
  /** Milliseconds between the chunks of a stream. */
  pace?: number;
  /** Drop the connection part-way through. */
  disconnect?: boolean;
}

/** An error in DeepSeek's format. A status of 200 is allowed, as in an outage. */
export interface ScriptedError {
  status: number;
  error: string;
  headers?: Record<string, string>;
}

/** Exactly these bytes, a write for each piece. */
export interface ScriptedBody {
  body: string | (string | Uint8Array)[];
  status?: number;
  headers?: Record<string, string>;
}

/** Keep-alives without end. */
export interface ScriptedHang {
  hang: true;
}

/** An error with no words of its own. */
export type ScriptedStatus = Omit<ScriptedError, "error">;

export type CheckedStep = string | ScriptedReply | ScriptedError | ScriptedBody | ScriptedHang;

/** A string is a final answer. */
export type Step = CheckedStep | ScriptedStatus;

export type Responder = (request: FakeRequest, signal: AbortSignal) => Step | Promise<Step>;

const FIELDS = new Set(
  "text reasoning calls serverToolCalls annotations fields logprobs finishReason usage pace disconnect status error headers body hang".split(
    " ",
  ),
);

const CALL_FIELDS = new Set(["name", "args", "id"]);

function requireFields(owner: string, value: unknown, fields: Set<string>): void {
  if (!isRecord(value)) throw new Error(`${owner} cannot be ${stableJson(value)}.`);
  const unknown = Object.keys(value).find((key) => !fields.has(key));
  if (unknown) throw new Error(`${owner} has no field "${unknown}". It may have: ${[...fields].join(", ")}.`);
}

/** A mistyped field would otherwise send an empty reply, which the client quietly retries. */
export function checkStep(step: Step): CheckedStep {
  if (typeof step === "string") return step;
  requireFields("A step", step, FIELDS);
  const { calls, status = 200, text } = step as ScriptedReply & Partial<ScriptedStatus>;
  for (const call of calls ?? []) requireFields("A call", call, CALL_FIELDS);
  if (status < 300 || "error" in step || "body" in step) return step as CheckedStep;
  return { ...step, status, error: text ?? `HTTP ${status}` };
}

export const refuse = (error: string): ScriptedError => ({ status: 400, error });

/** Where the fake server gets its replies: a script, the practice model or a recording. */
export interface Source {
  answer: Responder;
  /** The replies that have not been asked for yet. */
  unused?: unknown[];
  /** Called by the server's `close()`. */
  save?: () => Promise<void>;
}

/** The fake server itself. It takes a Request, of which it reads only these members. */
export type Handler = (request: Pick<Request, "method" | "url" | "signal" | "text">) => Promise<Response>;

export type Listen = (handle: Handler) => Promise<{ url: string; close(): void }>;
