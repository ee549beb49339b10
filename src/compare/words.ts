// What the terminal, the notebook and the page all say about a comparison.
import type { Difference, Side, ToolRun } from "./types.js";

export const describeDifference = ({ in: aspect, index }: Difference) =>
  `First difference: ${aspect}${index === undefined ? "" : `[${index}]`}`;

export const describeEnding = ({ ending: { type, text } }: Side<unknown>) =>
  type.replace("_", " ") + (text ? `: ${text}` : "");

export const describeToolRun = ({ name, args, together }: ToolRun, index: number) =>
  `${name}(${args})${together ? ", while an earlier call is running" : index > 0 ? ", after the earlier calls" : ""}`;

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
