import type { AIMessage, BaseMessage, UsageMetadata } from "@langchain/core/messages";

/** Every way a run can end without an answer. docs/errors.md explains each. */
export type ErrorCode =
  | "invalid_options"
  | "invalid_tools"
  | "invalid_history"
  | "invalid_file"
  | "missing_key"
  | "bad_key"
  | "no_balance"
  | "bad_request"
  | "rate_limited"
  | "server_error"
  | "network"
  | "timeout"
  | "cut_reply"
  | "filtered_reply"
  | "broken_reply"
  | "empty_reply"
  | "leaked_call"
  | "reply_too_large"
  | "context_overflow"
  | "max_rounds"
  | "stopped"
  | "thread_conflict"
  | "missing_checkpoint"
  | "unsupported_version"
  | "aborted"
  | "interrupted"
  | "callback_failed"
  | "model_failed";

interface Details {
  cause?: unknown;
  status?: number;
  serverMessage?: string;
  retryAfter?: number;
  messages?: BaseMessage[];
}

export class ToolLoopError extends Error {
  override name = "ToolLoopError";
  readonly code: ErrorCode;
  /** The HTTP status, when the server refused. */
  declare readonly status?: number;
  /** The server's own words, when it refused. */
  declare readonly serverMessage?: string;
  /** Milliseconds that the server asked us to wait. */
  declare readonly retryAfter?: number;
  /** The history so far, with every call closed. */
  declare messages: BaseMessage[];
  /** From a loop: the tokens that the run had used. Undefined when the server reports none. */
  declare usage?: UsageMetadata | undefined;
  /** What arrived of an unfinished reply. None of its calls is runnable. */
  declare partial?: AIMessage;

  /** An error may come from another copy of this package: the command's, or its CommonJS build. */
  static override [Symbol.hasInstance](value: unknown): boolean {
    const { name, code } = Object(value) as Partial<ToolLoopError>;
    const isCopy = this === ToolLoopError && name === "ToolLoopError" && typeof code === "string";
    return (isCopy && "messages" in Object(value)) || Function.prototype[Symbol.hasInstance].call(this, value);
  }

  constructor(code: ErrorCode, message: string, details: Details = {}) {
    const { cause, messages = [], ...http } = details;
    super(message, cause === undefined ? undefined : { cause });
    this.code = code;
    Object.assign(this, http);
    // Not enumerable, so that logging an error does not log the conversation.
    Object.defineProperties(this, {
      messages: { value: messages, writable: true },
      partial: { writable: true },
    });
  }
}

/** The reason held by any thrown value, with its causes and without a stack trace. */
export function reasonOf(thrown: unknown, depth = 0): string {
  try {
    if (typeof thrown !== "object" || thrown === null) return withoutStack(String(thrown));
    const { message, cause, errors, name } = thrown as Partial<AggregateError>;
    if (!message && "statusText" in thrown && "status" in thrown)
      return `HTTP ${String(thrown.status)} ${String(thrown.statusText)}`.trim();
    if (typeof message !== "string") {
      return JSON.stringify(thrown, (key, value: unknown) =>
        key === "stack" ? undefined : typeof value === "bigint" ? String(value) : value,
      );
    }
    const inner: unknown[] = Array.isArray(errors) ? errors : cause == null ? [] : [cause];
    const causes = depth < 3 ? inner.slice(0, 5).map((each) => reasonOf(each, depth + 1)) : [];
    const reasons = [withoutStack(message), ...causes.filter((each) => !message.includes(each))];
    return reasons.filter(Boolean).join(": ") || (name ?? "Error");
  } catch {
    return "a value that cannot be shown";
  }
}

const isStackFrame = (line: string) =>
  /^ +at /.test(line) && /[/\\(]|node:/.test(line) && /(:\d+:\d+|<anonymous>)\)?$/.test(line.slice(-30));
const withoutStack = (text: string) =>
  text
    .split("\n")
    .filter((line) => !isStackFrame(line))
    .join("\n");

export const invalidOptions = (message: string, cause?: unknown) =>
  new ToolLoopError("invalid_options", message, { cause });

/** The error for a function of the user's that threw. */
export const callbackFailure = (name: string, cause: unknown) =>
  new ToolLoopError("callback_failed", `${name} threw: ${reasonOf(cause)}`, { cause });

const PAUSES = /^(GraphInterrupt|NodeInterrupt|ParentCommand|GraphDrained)$/;

/** True for what LangGraph throws to pause or leave a graph. The manual loop asks too, and must not load LangGraph. */
export function isPause(error: unknown): boolean {
  const { name = "", lc_error_code: code } = Object(error) as { name?: string; lc_error_code?: string };
  // With no checkpointer, interrupt() throws an ordinary error.
  return PAUSES.test(name) || code === "MISSING_CHECKPOINTER";
}

/** Refuses a numeric option that is not a whole number of at least `least`, or Infinity. */
export function requireCount(name: string, value: number, least: number): void {
  if (value === Infinity || (Number.isInteger(value) && value >= least)) return;
  throw invalidOptions(`${name} must be a whole number of at least ${least}, not ${String(value)}.`);
}

/** Refuses a mistyped option, which would otherwise do nothing. */
export function requireKnown(owner: string, options: object, known: readonly string[]): void {
  const unknown = Object.keys(options).find((name) => !known.includes(name));
  if (unknown === undefined) return;
  throw invalidOptions(`${owner} has no option "${unknown}". It takes: ${known.join(", ")}.`);
}
