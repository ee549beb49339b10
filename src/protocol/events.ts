import type { ToolLoopError } from "../errors.js";

export interface Token {
  type: "reasoning" | "text";
  text: string;
}

/** The reply starts again after `delay` milliseconds: discard the tokens that came before. */
export interface Retry {
  type: "retry";
  attempt: number;
  delay: number;
  error: ToolLoopError;
}

export type ModelEvent = Token | Retry;
