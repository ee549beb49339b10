import type { BaseMessage } from "@langchain/core/messages";
import type { Fields } from "../support/json.js";

export interface ToolRun {
  id: string;
  name: string;
  /** Milliseconds since the first tool started. `end` is null for a tool that never returned. */
  start: number;
  end: number | null;
}

/** What one loop did. */
export interface Side {
  messages: BaseMessage[];
  requests: Fields[];
  /** In the order in which they started. */
  toolRuns: ToolRun[];
  ending: { type: "answer" | "no_answer" | "error" | "crash"; text: string };
}

export interface Difference {
  in: "messages" | "requests" | "tools" | "ending";
  /** The message or request at which they part. */
  index?: number;
  manual: string;
  graph: string;
}

export interface Pair {
  kind: "plain" | "guarded";
  manual: Side;
  graph: Side;
  difference: Difference | null;
  expected: "same" | `differs, because ${string}`;
  asExpected: boolean;
}

export interface Comparison {
  name: string;
  about: string;
  pairs: Pair[];
}

export const TITLES = {
  plain: { pair: "Plain pair", manual: "Plain loop", graph: "Plain graph" },
  guarded: { pair: "Guarded pair", manual: "runManual", graph: "runGraph" },
};

export function verdictOf({ expected, asExpected, difference }: Pair): string {
  if (asExpected) return expected;
  return difference ? `UNEXPECTED: differs in ${difference.in}` : `UNEXPECTED: same, but declared "${expected}"`;
}

export function describeDifference({ in: aspect, index }: Difference): string {
  return `First difference: ${aspect}${index === undefined ? "" : `[${index}]`}`;
}

export const describeEnding = ({ ending: { type, text } }: Side) =>
  type === "no_answer" ? "no answer" : `${type}: ${text}`;

/** A pair's cell in the table of scenarios. Agreement is not success, so it names a bad ending. */
export function summarize(pair: Pair): string {
  const { type } = pair.manual.ending;
  if (pair.difference || !pair.asExpected || type === "answer") return verdictOf(pair);
  return `same: both end with ${type === "no_answer" ? "no answer" : "an error"}`;
}
