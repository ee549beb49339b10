import type { AIMessage } from "@langchain/core/messages";
import { ToolLoopError, callbackFailure } from "../errors.js";
import { TIMED_OUT, sleep, withinTime } from "../support/abort.js";
import { hideKey } from "./connection.js";
import { isTransient, networkFailure } from "./failures.js";
import { MissingCall, type ReplyContext, finishReply, partialReply } from "./finish.js";
import { ResponseReader } from "./reader.js";
import { type ArgumentsPiece, type ModelEvent, Reply, type Token } from "./reply.js";
import { trueName } from "./tool-names.js";
import { type Post, postCompletion } from "./transport.js";

export interface Exchange extends ReplyContext {
  post: Omit<Post, "signal">;
  signal: AbortSignal | undefined;
  timeout: number;
  maxRetries: number;
  retryDelay: number;
  onEvent: ((event: ModelEvent) => void) | undefined;
  /** Whether the listener can take tokens back. If not, a reply that has begun is never retried. */
  canDiscardTokens: boolean;
  /** The body to send after a reply that lacked the required call. */
  insist: (() => Post["body"]) | undefined;
  /** Told of each failed attempt. If it throws, there is no further one. */
  onFailedAttempt: ((error: ToolLoopError) => unknown) | undefined;
}

const LONGEST_BACKOFF = 30_000;
const LONGEST_RETRY_AFTER = 600_000;

/** Sends one request until it gives a finished reply, or until another try would be no use. */
export async function send(exchange: Exchange): Promise<AIMessage> {
  const { signal, onEvent, insist, aliases } = exchange;
  let { post } = exchange;
  // A reply that is likely to be sent back waits until it is checked, if it could not be taken back.
  const waits = insist !== undefined && !exchange.canDiscardTokens;
  for (let attempt = 1; ; attempt++) {
    const reply = new Reply(onEvent && !waits ? (token) => tell(onEvent, token, aliases) : undefined);
    try {
      await receive(exchange, post, reply);
      const message = finishReply(reply, exchange);
      for (const type of waits && onEvent ? (["reasoning", "text"] as const) : []) {
        if (reply[type]) tell(onEvent!, { type, text: reply[type] });
      }
      return message;
    } catch (thrown) {
      signal?.throwIfAborted();
      const error = thrown instanceof ToolLoopError ? thrown : networkFailure(post, thrown);
      await exchange.onFailedAttempt?.(error);
      if (insist && error instanceof MissingCall) post = { ...post, body: insist() };
      const hasStreamed = onEvent && !waits && (reply.text !== "" || reply.reasoning !== "");
      const delay = Math.max(error.retryAfter ?? 0, backoff(exchange.retryDelay, attempt));
      const canRetry = isTransient(error) && (exchange.canDiscardTokens || !hasStreamed);
      if (!canRetry || attempt > exchange.maxRetries || delay > LONGEST_RETRY_AFTER) {
        if (reply.head) error.partial = partialReply(reply, exchange.messageId);
        throw error;
      }
      onEvent?.({ type: "retry", attempt, delay, error });
      await sleep(delay, signal);
    }
  }
}

async function receive({ timeout, signal }: Exchange, post: Exchange["post"], reply: Reply): Promise<void> {
  const reader = new ResponseReader(reply, (text) => hideKey(text, post.apiKey));
  signal?.throwIfAborted();
  const controller = new AbortController();
  try {
    const ending = await withinTime(postCompletion({ signal: controller.signal, ...post }, reader), timeout, signal);
    if (ending === TIMED_OUT) {
      throw new ToolLoopError("timeout", `No whole reply came within ${timeout} ms. Try again, or raise timeout.`);
    }
  } catch (error) {
    controller.abort(error);
    throw error;
  }
  reader.end();
}

/** Tokens are told from inside the socket's handler, where a throw would pass for a network fault. */
function tell(
  onEvent: (event: ModelEvent) => void,
  token: Token | ArgumentsPiece,
  aliases?: Exchange["aliases"],
): void {
  try {
    onEvent(token.type === "arguments" && aliases?.size ? { ...token, name: trueName(token.name, aliases) } : token);
  } catch (cause) {
    throw callbackFailure("onEvent", cause);
  }
}

// The jitter keeps many conversations from coming back at the same moment.
const backoff = (first: number, attempt: number) =>
  Math.round(Math.min(first * 2 ** (attempt - 1), LONGEST_BACKOFF) * (1 + Math.random() / 4));
