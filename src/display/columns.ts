import stringWidth from "string-width";
import wrapAnsi from "wrap-ansi";
import {
  type Comparison,
  type Pair,
  type Side,
  TITLES,
  describeDifference,
  describeEnding,
  summarize,
  verdictOf,
} from "./comparison.js";
import { describeEach, printable } from "./transcript.js";

/** Pads by the columns that text takes on screen, where a Chinese character takes two. */
export const padToWidth = (text: string, width: number) => text + " ".repeat(Math.max(0, width - stringWidth(text)));

function wrap(text: string, width: number, indent = 0): string[] {
  const plain = printable(text).replaceAll("\t", "  ");
  const body = plain.slice(indent).replaceAll(`\n${" ".repeat(indent)}`, "\n");
  const lines = wrapAnsi(body, width - indent, { hard: true }).split("\n");
  return lines.map((line, index) => (index === 0 ? plain.slice(0, indent) : " ".repeat(indent)) + line);
}

function row(cells: string[], widths: number[], { mark = "", indent = 0 } = {}): string {
  const columns = cells.map((cell, index) => wrap(cell, widths[index]!, indent));
  const height = Math.max(...columns.map((lines) => lines.length));
  return Array.from({ length: height }, (_, line) => {
    const padded = columns.map((lines, index) => padToWidth(lines[line] ?? "", widths[index]!));
    return ((line === 0 ? mark : "").padEnd(2) + padded.join(" │ ")).trimEnd();
  }).join("\n");
}

const rule = (widths: number[]) => `  ${widths.map((width) => "─".repeat(width)).join("─┼─")}`;

export function scenarioTable(comparisons: Comparison[], screenWidth: number): string {
  const first = Math.max(...comparisons.map(({ name }) => name.length));
  const rest = Math.max(30, screenWidth - first - 8);
  const widths = [first, Math.ceil(rest * 0.68), Math.floor(rest * 0.32)];
  return [
    row(["Scenario", TITLES.plain.pair, TITLES.guarded.pair], widths),
    rule(widths),
    ...comparisons.map(({ name, pairs }) => row([name, ...pairs.map(summarize)], widths)),
  ].join("\n");
}

export function sideBySide({ name, about, pairs }: Comparison, screenWidth: number): string {
  const heading = printable(`${name}: ${about}`);
  return [heading, ...pairs.map((pair) => pairColumns(pair, screenWidth))].join("\n\n");
}

function pairColumns(pair: Pair, screenWidth: number): string {
  const { kind, manual, graph, difference } = pair;
  const half = Math.max(24, Math.floor((screenWidth - 5) / 2));
  const widths = [half, half];
  const style = (aspect: string, index?: number) => ({
    indent: 10,
    mark: difference?.in === aspect && (index === undefined || difference.index === index) ? "≠" : "",
  });
  const fact = (aspect: string, describe: (side: Side) => string) =>
    row(
      [manual, graph].map((side) => aspect.padEnd(10) + describe(side)),
      widths,
      style(aspect),
    );
  const [left, right] = [describeEach(manual.messages), describeEach(graph.messages)];
  return [
    `${TITLES[kind].pair}: ${verdictOf(pair)}`,
    row([TITLES[kind].manual, TITLES[kind].graph], widths),
    rule(widths),
    ...(left.length > right.length ? left : right).map((_, index) =>
      row([left[index] ?? "", right[index] ?? ""], widths, style("messages", index)),
    ),
    rule(widths),
    fact("requests", (side) => `${side.requests.length} sent`),
    fact(
      "tools",
      (side) =>
        side.toolRuns
          .map(({ name, start, end }) => `${name} (${start.toFixed(0)} to ${end?.toFixed(0) ?? "?"} ms)`)
          .join("\n") || "none ran",
    ),
    fact("ending", describeEnding),
    ...(difference
      ? ["", `≠ ${describeDifference(difference)}`, row([difference.manual, difference.graph], widths)]
      : []),
  ].join("\n");
}
