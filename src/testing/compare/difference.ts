import { unwrap } from "../../messages/shapes.js";
import { type Fields, excerptsOfDifference } from "../../support/json.js";
import { PieceReader, describeMismatch, match, numberingOfRuns } from "../recordings/matching.js";
import { firstDifference, formatMessages } from "../snapshots/format.js";
import { type Mask, Masks, adviseMask } from "../snapshots/mask.js";
import { describeEnding, describeToolRun } from "./report.js";
import type { Difference, Side } from "./types.js";

type Both = [manual: Side<unknown>, graph: Side<unknown>];

// createAgent signs each reply "model", which would hide every real difference behind it.
// And a result's name only repeats its call's, which some loops leave out.
function withoutIdleName(message: Fields): Fields {
  const isIdle = message.role === "tool" || (message.role === "assistant" && message.name === "model");
  return isIdle ? { ...message, name: undefined } : message;
}
const unsigned = (message: unknown) => {
  const { role, fields } = unwrap(message);
  return role === "assistant" && fields.name === "model" ? { ...fields, role, name: undefined } : message;
};

export const requestReader = (mask?: readonly Mask[]) => new PieceReader(new Masks(mask), withoutIdleName);

function differ(aspect: Difference["in"], index: number | undefined, texts: [string, string], place = ""): Difference {
  const [manual, graph] = excerptsOfDifference(...texts);
  return { in: aspect, ...(index !== undefined && { index }), manual: place + manual, graph: place + graph };
}

function inMessages([manual, graph]: Both, { masks }: PieceReader): Difference | undefined {
  const found = firstDifference(
    manual.messages.map(unsigned),
    graph.messages.map(unsigned),
    { reasoning: true, mask: masks.list },
    numberingOfRuns,
  );
  return found && differ("messages", found.index, [found.left, found.right]);
}

function inRequests([manual, graph]: Both, reader: PieceReader): Difference | undefined {
  for (let index = 0; index < Math.max(manual.requests.length, graph.requests.length); index++) {
    const [left, right] = [manual, graph]
      .map(({ requests }) => requests[index])
      .map((request) => request && reader.request(request));
    if (!left || !right) return differ("requests", index, left ? ["sent", "not sent"] : ["not sent", "sent"]);
    const parting = match(left, right);
    if (typeof parting !== "number") continue;
    const mismatch = describeMismatch(left, right, parting, reader.masks);
    return differ("requests", index, [mismatch.left, mismatch.right], `${mismatch.path}: `);
  }
  return undefined;
}

function inLines(aspect: "tools" | "ending", sides: Both, masks: Masks, linesOf: (side: Side<unknown>) => string[]) {
  const [left, right] = sides.map((side) => masks.replaceIn(linesOf(side), numberingOfRuns())) as [string[], string[]];
  const index = (left.length > right.length ? left : right).findIndex((_, at) => left[at] !== right[at]);
  if (index < 0) return undefined;
  return differ(aspect, aspect === "tools" ? index : undefined, [
    left[index] ?? "(no run)",
    right[index] ?? "(no run)",
  ]);
}

const first = (sides: Both, reader: PieceReader) =>
  inMessages(sides, reader) ??
  inRequests(sides, reader) ??
  inLines("tools", sides, reader.masks, ({ toolRuns }) => toolRuns.map(describeToolRun)) ??
  inLines("ending", sides, reader.masks, (side) => [describeEnding(side)]);

/** The first difference in messages, else in requests, else in the order of tools, else in the ending. */
export function findDifference(sides: Both, reader: PieceReader): Difference | null {
  const difference = first(sides, reader);
  if (!difference) return null;
  const texts = sides.map((side) => formatMessages(side.messages) + JSON.stringify(side.requests.at(-1) ?? ""));
  const isSameWith = (mask: Mask[]) => !first(sides, requestReader(mask));
  const advice = adviseMask(texts as [string, string], reader.masks.list, isSameWith);
  return advice ? { ...difference, advice } : difference;
}
