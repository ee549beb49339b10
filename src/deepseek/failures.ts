import { ContextOverflowError, stampRetryable } from "@langchain/core/errors";
import { type ErrorCode, ToolLoopError, reasonOf } from "../errors.js";
import { asRecord, asString, excerpt, tryParse } from "../support/json.js";
import type { Completion } from "./api-types.js";
import { type Connection, hideKey } from "./connection.js";

const TRANSIENT = new Set<ErrorCode>([
  "rate_limited",
  "server_error",
  "network",
  "timeout",
  "broken_reply",
  "empty_reply",
  "leaked_call",
]);

export const isTransient = ({ code }: ToolLoopError) => TRANSIENT.has(code);

/** Tells LangChain's retry middleware whether another try could help, and when. */
export function stamped(error: ToolLoopError): ToolLoopError {
  Object.defineProperty(error, "retryAfterMs", { value: error.retryAfter, configurable: true });
  return stampRetryable(error, isTransient(error));
}

// DeepSeek's words, and those of the other servers that host its models.
const TOO_LONG =
  /maximum context length|context_length_exceeded|exceed\w* (the )?(\w+ ){0,2}context (length|window|size)|prompt is too long|range of input length/i;
const FILTERED = /content exists risk|content_filter|data_?inspection_?failed|content management policy/i;

function diagnose(status: number, words: string): [ErrorCode, string] {
  if ([200, 400, 413, 422, 500].includes(status)) {
    if (TOO_LONG.test(words))
      return ["context_overflow", "Send a shorter history, as with keepWithin, or lower maxTokens."];
    if (FILTERED.test(words)) return ["filtered_reply", "The server's content filter refused the request. Reword it."];
  }
  if (status === 401 || status === 403) return ["bad_key", "Check DEEPSEEK_API_KEY."];
  if (status === 402) return ["no_balance", "Top up the account at platform.deepseek.com."];
  if (status === 429) return ["rate_limited", "Wait, or send fewer requests at once."];
  if (status === 200 || status === 408 || status >= 500) return ["server_error", "Try again later."];
  if (status < 400 || status === 404 || status === 405)
    return ["bad_request", "Check the base URL and the model's name."];
  return ["bad_request", ""];
}

/** The error for a refusal, in the server's own words. */
export function httpFailure(status: number, body: string, retryAfter?: string): ToolLoopError {
  const { error, message, detail } = asRecord(tryParse(body)) as Completion;
  const own = asString(error?.message ?? error ?? message ?? detail) || body.trim() || "(no message)";
  const raw = error?.metadata?.raw;
  const words = raw ? `${own}: ${asString(raw) || JSON.stringify(raw)}` : own;
  const [code, advice] = diagnose(status, `${asString(error?.code)} ${words}`);
  const what = status === 200 ? "The server reported an error" : `HTTP ${status}`;
  const wait = parseRetryAfter(retryAfter);
  const said = excerpt(words, 2000);
  return new ToolLoopError(code, `${what}: ${said}${advice && (said.endsWith(".") ? " " : ". ") + advice}`, {
    status,
    serverMessage: said,
    ...(code === "context_overflow" && { cause: new ContextOverflowError(said) }),
    ...(wait !== undefined && { retryAfter: wait }),
  });
}

export function networkFailure({ baseURL, apiKey }: Connection, thrown: unknown): ToolLoopError {
  const { name, code, cause } = Object(thrown) as { name?: string; code?: string; cause?: { code?: string } };
  if (name === "AbortError") return new ToolLoopError("aborted", "The request was aborted by fetch.");
  // No `cause`: a custom fetch's error can hold the request, and with it the key.
  const reason = hideKey(reasonOf(thrown), apiKey);
  // The codes of zlib and of brotli.
  if (/^(Z_|ERR__ERROR_)/.test(cause?.code ?? code ?? "")) {
    return new ToolLoopError("broken_reply", `The reply's compressed body is damaged (${reason}). Try again.`);
  }
  return new ToolLoopError(
    "network",
    `The connection to ${new URL(baseURL).origin} failed (${reason}). Check the network and DEEPSEEK_BASE_URL.`,
  );
}

/** Milliseconds, from a number of seconds or an HTTP date. */
function parseRetryAfter(header = ""): number | undefined {
  const wait = /^[\d.]+$/.test(header) ? Number(header) * 1000 : Date.parse(header) - Date.now();
  return Number.isNaN(wait) ? undefined : Math.max(0, wait);
}
