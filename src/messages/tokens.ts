import { asRecord, asString } from "../support/json.js";
import type { Turn } from "./normal.js";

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
