// What the command reports: for each scenario or question, pairs of loops and how they did.
import type { Grade } from "./grade.js";
import type { Difference, Side, Sides, ToolRun } from "./types.js";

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

export const LOOPS = ["manual", "graph"] as const;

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
  `${KINDS[kind].title}: ${KINDS[kind].about || `${titles.manual} and ${titles.graph}. Each is given a SafeChatDeepSeek as its model`}.`;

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

// What the terminal, the notebook and the page all say about a comparison.

const MOST_DIFFERENCES = 10;

/** The differences to show, each with its heading, and a line about those that are left out. */
export function listDifferences({ differences, difference }: Sides<unknown>) {
  const open = differences.filter(({ ignored }) => !ignored);
  const listed = open.slice(0, MOST_DIFFERENCES).map((each) => {
    const place = each.in + (each.index === undefined ? "" : `[${each.index}]`);
    return { ...each, heading: `${each === open[0] ? "First" : "Next"} difference: ${place}` };
  });
  const notes = [
    open.length > listed.length && `${open.length - listed.length} more differences are not shown.`,
    differences.length > open.length && `Ignored differences: ${differences.length - open.length}.`,
    difference?.advice,
  ];
  return { listed, notes: notes.filter((note) => typeof note === "string") };
}

export const describeEnding = ({ ending: { type, text } }: Side<unknown>) =>
  type.replace("_", " ") + (text ? `: ${text}` : "");

export const describeToolRun = ({ name, args, context, together }: ToolRun, index: number) =>
  `${name}(${args})${context ? ` with the context ${context}` : ""}${together ? ", while an earlier call is running" : index > 0 ? ", after the earlier calls" : ""}`;

const SHOWN = { first: 7, around: 2, last: 3 };

/**
 * The indexes of a list in stretches. A long list shows its start, its end and the place of
 * `marked`, and the stretches between them are folded.
 */
export function stretches(length: number, marked = -Infinity): { indexes: number[]; isFolded: boolean }[] {
  const isShown = (index: number) =>
    length <= 16 || index < SHOWN.first || index >= length - SHOWN.last || Math.abs(index - marked) <= SHOWN.around;
  const result: ReturnType<typeof stretches> = [];
  for (let index = 0; index < length; index++) {
    if (result.at(-1)?.isFolded !== !isShown(index)) result.push({ indexes: [], isFolded: !isShown(index) });
    result.at(-1)!.indexes.push(index);
  }
  return result.map(({ indexes, isFolded }) => ({ indexes, isFolded: isFolded && indexes.length > 2 }));
}

/** The index of the message at which two sides part, if it is in their messages that they do. */
export const markedMessage = (difference: Difference | null) =>
  difference?.in === "messages" ? difference.index : undefined;
