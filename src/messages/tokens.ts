import type { BaseMessage } from "@langchain/core/messages";
import { ToolLoopError, requireCount } from "../errors.js";
import { asArray, asRecord, asString } from "../support/json.js";
import { isReminder } from "./history.js";
import { type Turn, normalize } from "./normal.js";

/** The role and the marks around a message, or around a call. */
const FRAME_TOKENS = 4;
/** An image costs by its pixels, not by the length of its bytes. This is a generous figure for one. */
const MEDIA_TOKENS = 1024;

/** DeepSeek's rule of thumb: 0.3 tokens for a Latin character, and 0.6 for a Chinese one. */
function estimateText(text: string): number {
  const wide = text.replace(/[^\u0100-\uffff]+/g, "").length;
  return Math.ceil(0.3 * (text.length + wide));
}

function estimatePart(part: unknown): number {
  const { type, text } = asRecord(part);
  if (type === "text") return estimateText(asString(text));
  return /^(image|file$)/.test(asString(type)) ? MEDIA_TOKENS : estimateText(JSON.stringify(part));
}

const estimateContent = ({ text, parts }: Turn): number =>
  parts ? parts.reduce((sum: number, part) => sum + estimatePart(part), 0) : estimateText(text);

/** An estimate of all that a message adds to a request: content, reasoning, calls and their frames. */
export function estimateTokens(turn: Turn): number {
  let tokens = FRAME_TOKENS + estimateContent(turn) + estimateText(turn.name + turn.callId + (turn.reasoning ?? ""));
  for (const step of asArray(turn.extras?.server_tool_calls).map(asRecord)) {
    // The server puts a page that was read back into the context, but not the results of a search.
    const pages = asArray(step.calls).filter((call) => asRecord(call).type !== "deepseek_web_search");
    tokens += estimateText(asString(step.reasoning_content) + pages.map((call) => JSON.stringify(call)).join(""));
  }
  for (const { id, name, args } of turn.calls) {
    tokens += FRAME_TOKENS + estimateText(id + name + (typeof args === "string" ? args : JSON.stringify(args)));
  }
  return tokens;
}

/** A cut leaves at least this share of the limit in use. The rest is room to grow with an unchanged prefix. */
const SHARE_AFTER_CUT = 0.25;

const tokensOf = (message: BaseMessage) => estimateTokens(normalize(message));

/** A question with all that follows it. `systemTokens` counts the system messages among these, which are always sent. */
interface QuestionTurn {
  messages: BaseMessage[];
  tokens: number;
  /** `tokens` after each message. */
  growth: number[];
  systemTokens: number;
}

function splitAtQuestions(messages: readonly BaseMessage[]): QuestionTurn[] {
  const turns: QuestionTurn[] = [];
  messages.forEach((message, index) => {
    const isQuestion = message.type === "generic" || (message.type === "human" && !isReminder(message));
    // A `latest_reminder` belongs to the question after it.
    if (index === 0 || (isQuestion && messages[index - 1]!.type !== "generic")) {
      turns.push({ messages: [], tokens: 0, growth: [], systemTokens: 0 });
    }
    const turn = turns.at(-1)!;
    turn.messages.push(message);
    turn[message.type === "system" ? "systemTokens" : "tokens"] += tokensOf(message);
    turn.growth.push(turn.tokens);
  });
  return turns;
}

/**
 * A `prepare` that keeps a request's messages within `limit` tokens, by leaving out the oldest turns.
 * It trims rarely, and removes many turns at once. So most requests begin as the one before did, and hit the cache.
 */
export function keepWithin(limit: number) {
  requireCount("The limit of keepWithin", limit, 1);

  return (messages: readonly BaseMessage[], { system }: { system?: BaseMessage | undefined } = {}): BaseMessage[] => {
    const turns = splitAtQuestions(messages);
    let room = limit - (system ? tokensOf(system) : 0);
    let kept: QuestionTurn[] = [];
    // This goes through the history as it grew, so the same history always gives the same cut, with nothing stored.
    let size = 0;
    for (const turn of turns) {
      room -= turn.systemTokens;
      // A turn that is too long by itself is left out, and costs no other turn its place.
      if (turn.tokens > room) continue;
      if (size + turn.tokens > room) {
        // The cut depends on the turn's size when it first overflowed, so it stays in place while the turn grows.
        const wanted = room * SHARE_AFTER_CUT - turn.growth.find((tokens) => size + tokens > room)!;
        let first = kept.length;
        size = 0;
        while (first > 0 && (size === 0 || size < wanted) && size + kept[first - 1]!.tokens + turn.tokens <= room) {
          size += kept[--first]!.tokens;
        }
        kept = kept.slice(first);
      }
      kept.push(turn);
      size += turn.tokens;
    }

    const current = turns.at(-1);
    if (current && current !== kept.at(-1)) {
      throw new ToolLoopError(
        "context_overflow",
        `The current turn and the system messages take about ${current.tokens + limit - room} tokens, and keepWithin allows ${limit}. Raise the limit, or lower maxResultLength.`,
      );
    }
    const isKept = new Set(kept);
    return turns.flatMap((turn) => turn.messages.filter(({ type }) => isKept.has(turn) || type === "system"));
  };
}
