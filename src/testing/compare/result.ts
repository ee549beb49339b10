// The result of compareLoops, as console.log and a notebook show it.
import { cell, displayable, messageHtml } from "../../display/notebook.js";
import { describeMessage, escapeHtml, printable } from "../../display/transcript.js";
import { type MessageView, viewConversation } from "../../display/view.js";
import { maskedSides } from "./difference.js";
import { comparisonPage } from "./page.js";
import { LOOPS, describeEnding, listDifferences, markedMessage, stretches } from "./report.js";
import type { CompareOptions, Comparison, Difference, Side, Sides } from "./types.js";

const SAME = "No difference in messages, requests, tool order or ending.";

const factsOf = (side: Side) =>
  `requests: ${side.requests.length}, tool runs: ${side.toolRuns.length}, ${describeEnding(side)}`;

function verdictLines(sides: Sides): string[] {
  const { listed, notes } = listDifferences(sides);
  const valuesOf = (each: Difference) =>
    LOOPS.map((loop) => `  ${`${loop}:`.padEnd(8)}${each[loop].replaceAll("\n", "\n          ")}`);
  return [...(listed.length > 0 ? listed.flatMap((each) => [each.heading, ...valuesOf(each)]) : [SAME]), ...notes];
}

/** One conversation under the other, which suits a terminal of any width and the output of a test. */
function asText(sides: Sides): string {
  const marked = markedMessage(sides.difference);
  const section = (title: string, side: Side) => {
    const views = viewConversation(side.messages);
    const line = (index: number) =>
      `${index === marked ? "≠" : " "}${String(index).padStart(3)} ${describeMessage(views[index]!).replaceAll("\n", "\n     ")}`;
    const lines = stretches(views.length, marked).flatMap(({ indexes, isFolded }) =>
      isFolded ? `     … ${indexes.length} more messages` : indexes.map(line),
    );
    return ["", `${title} (${factsOf(side)})`, ...lines];
  };
  const sections = sides.difference ? LOOPS.map((loop) => section(loop, sides[loop])) : [section("both", sides.manual)];
  return printable([...verdictLines(sides), ...sections.flat()].join("\n"));
}

/** A plain table, since a notebook strips style sheets. */
function asTable(sides: Sides): string {
  const marked = markedMessage(sides.difference);
  const columns = LOOPS.map((loop) => viewConversation(sides[loop].messages));
  const row = (label: string, cells: string[]) => `<tr>${[label, ...cells].map(cell).join("")}</tr>`;
  const message = (view: MessageView | undefined) =>
    view ? `<b>${escapeHtml(view.role)}</b><br>${messageHtml(view)}` : "";
  const messageRow = (index: number) =>
    row(
      index === marked ? `<b>≠ ${index}</b>` : String(index),
      columns.map((views) => message(views[index])),
    );
  const rows = stretches(Math.max(...columns.map(({ length }) => length)), marked).flatMap(({ indexes, isFolded }) =>
    isFolded ? row("…", [`${indexes.length} more messages`, ""]) : indexes.map(messageRow),
  );
  const heading = row(
    "",
    LOOPS.map((loop) => `<b>${loop}</b>`),
  );
  const facts = row(
    "",
    LOOPS.map((loop) => escapeHtml(factsOf(sides[loop]))),
  );
  return `<pre>${escapeHtml(verdictLines(sides).join("\n"))}</pre><table>${heading}${rows.join("")}${facts}</table>`;
}

/** The methods are not enumerable, so the result stays plain data for toEqual and structuredClone. */
export function toComparison(sides: Sides, mask: CompareOptions["mask"]): Comparison {
  const toHtml = () => {
    const pair = { ...maskedSides(sides, mask), kind: "own" as const, titles: { manual: "manual", graph: "graph" } };
    return comparisonPage([{ name: "Your loops", about: "Both loops were given the same replies.", pairs: [pair] }]);
  };
  const shown = displayable(
    sides,
    () => asText(maskedSides(sides, mask)),
    () => ({ "text/html": asTable(maskedSides(sides, mask)) }),
  );
  return Object.defineProperty(shown, "toHtml", { value: toHtml }) as Comparison;
}
