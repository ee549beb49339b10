// What the command reports: for each scenario or question, pairs of loops and how they did.
import type { Grade } from "./grade.js";
import type { Sides } from "./types.js";

export type Expectation = "same" | `differs, because ${string}`;

export interface Pair extends Sides<unknown> {
  kind: keyof typeof KINDS;
  titles: { manual: string; graph: string };
  /** For our own loops: what the scenario declares, and whether they did that. */
  expected?: Expectation;
  asExpected?: boolean;
  /** For each side that is the user's. */
  grades?: Partial<Record<"manual" | "graph", Omit<Grade, "side">>>;
}

export interface Report {
  name: string;
  about: string;
  pairs: Pair[];
}

export const KINDS = {
  plain: {
    title: "Plain pair",
    about: "the tutorial's hand-written loop and the textbook LangGraph graph, neither with any guard",
  },
  guarded: {
    title: "Guarded pair",
    about: "runManual and runGraph, the same two loops with guards around the model and the tools",
  },
  own: { title: "Your pair", about: "" },
};

export const explainPair = ({ kind, titles }: Pair) =>
  `${KINDS[kind].title}: ${KINDS[kind].about || `${titles.manual} and ${titles.graph}`}.`;

/** One line. Agreement is not success, so it names a bad ending too. */
export function summarize({ expected, asExpected, difference, manual, grades, titles }: Pair): string {
  if (grades) {
    const verdicts = Object.entries(grades).map(([side, { verdict }]) => {
      const who = Object.keys(grades).length > 1 ? `${titles[side as "manual"]} ` : "";
      return who + (verdict === "right" ? verdict : `WRONG (${verdict})`);
    });
    return verdicts.join(", ");
  }
  if (asExpected === false) {
    return difference ? `UNEXPECTED: differs in ${difference.in}` : `UNEXPECTED: same, but declared "${expected}"`;
  }
  if (difference) return expected ?? `differs in ${difference.in}`;
  const { type } = manual.ending;
  if (type === "answer") return "same";
  return type === "never_ends"
    ? "same: neither ends"
    : `same: both end with ${type === "no_answer" ? "no answer" : "an error"}`;
}

export const isGood = ({ asExpected, grades, difference }: Pair) =>
  grades ? Object.values(grades).every(({ verdict }) => verdict === "right") : (asExpected ?? !difference);
