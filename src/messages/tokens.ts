import type { BaseMessage } from "@langchain/core/messages";
import { ToolLoopError, requireCount } from "../errors.js";
import { asRecord, asString } from "../support/json.js";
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
  if (turn.extras) tokens += estimateText(JSON.stringify(turn.extras));
  for (const { id, name, args } of turn.calls) {
    tokens += FRAME_TOKENS + estimateText(id + name + (typeof args === "string" ? args : JSON.stringify(args)));
  }
  return tokens;
}

/** A cut keeps the latest turns that fit in this share of the limit. The rest is room to grow with an unchanged prefix. */
const SHARE_AFTER_CUT = 0.1;
/** The turn before the question is kept up to this share, since a question often refers to it. */
const SHARE_FOR_LAST_TURN = 0.5;

const tokensOf = (message: BaseMessage) => estimateTokens(normalize(message));

/**
 * A `prepare` that keeps a request's messages within `tokens`, by leaving out the oldest turns.
 * It cuts seldom and deep, so that most requests begin as the one before did, and hit the cache.
 */
export function keepWithin(tokens: number) {
  requireCount("The limit of keepWithin", tokens, 1);

  return (messages: readonly BaseMessage[], { system }: { system?: BaseMessage | undefined } = {}): BaseMessage[] => {
    // Goes through the history as it grew. So the same history always gives the same cut, with nothing stored.
    let room = tokens - (system ? tokensOf(system) : 0);
    let turns: { start: number; size: number }[] = [];
    let size = 0;
    let wasAsked = false;
    for (const [index, message] of messages.entries()) {
      const own = tokensOf(message);
      if (message.type === "system") room -= own;
      else {
        const isAsking = (message.type === "human" && !isReminder(message)) || message.type === "generic";
        if (turns.length === 0 || (isAsking && !wasAsked)) turns.push({ start: index, size: 0 });
        wasAsked = isAsking;
        turns.at(-1)!.size += own;
        size += own;
      }
      if (size <= room || turns.length < 2) continue;
      let first = 0;
      const share = () => (first === turns.length - 2 ? SHARE_FOR_LAST_TURN : SHARE_AFTER_CUT);
      while (first < turns.length - 1 && size > room * share()) size -= turns[first++]!.size;
      turns = turns.slice(first);
    }

    if (size > room) {
      throw new ToolLoopError(
        "context_overflow",
        `The current turn and the system messages take about ${size + tokens - room} tokens, and keepWithin allows ${tokens}. Raise the limit, or lower maxResultLength.`,
      );
    }
    return messages.filter(({ type }, index) => type === "system" || index >= turns[0]!.start);
  };
}
