import stringWidth from "string-width";
import wrapAnsi from "wrap-ansi";
import { ROLE_WIDTH, describeMessage, printable } from "../display/transcript.js";
import { viewConversation } from "../display/view.js";
import { describeDuration } from "../testing/compare/page.js";
import {
  KINDS,
  type Pair,
  type Report,
  describeEnding,
  explainPair,
  listDifferences,
  markedMessage,
  stretches,
  summarize,
} from "../testing/compare/report.js";
import type { Side } from "../testing/compare/types.js";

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

const paragraph = (text: string, width: number, indent = 0) => wrap(text, Math.max(40, width), indent).join("\n");

const legend = (pairs: Pair[], width: number) => pairs.map((pair) => paragraph(explainPair(pair), width));

/** What a user would have seen of each wrong loop, and the guard that it lacks. */
function faults({ name, pairs }: Report, width: number): string[] {
  return pairs.flatMap(({ grades = {}, titles }) =>
    Object.entries(grades).flatMap(([side, { verdict, saw, guard }]) => {
      const lines = [`  A user would see: ${saw}`, `  Missing guard: ${guard}`].map((line) =>
        paragraph(line, width, 2),
      );
      return guard ? ["", printable(`${name}: ${titles[side as "manual"]} got it wrong (${verdict})`), ...lines] : [];
    }),
  );
}

export function scenarioTable(reports: Report[], screenWidth: number): string {
  const { pairs } = reports[0]!;
  const [{ grades, titles }] = pairs as [Pair];
  const first = Math.max("Scenario".length, ...reports.map(({ name }) => name.length));
  const rest = Math.max(30, screenWidth - first - 8);
  const share = grades ? 0.5 : 0.68;
  const widths = [first, Math.ceil(rest * share), Math.floor(rest * (1 - share))];
  const headings = grades
    ? ["Verdict", `${titles.manual} beside ${titles.graph}`]
    : pairs.map(({ kind }) => KINDS[kind].title);
  const cells = ({ pairs: own }: Report) =>
    grades ? [summarize(own[0]!), summarize({ ...own[0]!, grades: undefined })] : own.map(summarize);
  return [
    ...legend(pairs, screenWidth),
    "",
    row(["Scenario", ...headings], widths),
    rule(widths),
    ...reports.map((report) => row([report.name, ...cells(report)], widths)),
    ...reports.flatMap((report) => faults(report, screenWidth)),
  ].join("\n");
}

export function sideBySide(report: Report, screenWidth: number): string {
  const { name, about, pairs } = report;
  const heading = [printable(`${name}: ${about}`), ...legend(pairs, screenWidth)].join("\n");
  const columns = [heading, ...pairs.map((pair) => pairColumns(pair, screenWidth))].join("\n\n");
  return [columns, ...faults(report, screenWidth)].join("\n");
}

const MOST_TOOL_RUNS = 12;

function describeToolRuns({ toolRuns }: Side<unknown>): string {
  const lines = toolRuns
    .slice(0, MOST_TOOL_RUNS)
    .map((run) => `${run.name} (${describeDuration(run)}${run.together ? ", beside an earlier call" : ""})`);
  if (toolRuns.length > MOST_TOOL_RUNS) lines.push(`… ${toolRuns.length - MOST_TOOL_RUNS} more`);
  return lines.join("\n") || "none ran";
}

function pairColumns(pair: Pair, screenWidth: number): string {
  const { kind, titles, manual, graph, difference } = pair;
  const half = Math.max(24, Math.floor((screenWidth - 5) / 2));
  const widths = [half, half];
  const style = (isMarked: boolean) => ({ indent: ROLE_WIDTH, mark: isMarked ? "≠" : "" });
  const fact = (aspect: string, describe: (side: Side<unknown>) => string) => {
    const cells = [manual, graph].map((side) => aspect.padEnd(ROLE_WIDTH) + describe(side));
    return row(cells, widths, style(listed.some((each) => each.in === aspect)));
  };
  const { listed, notes } = listDifferences(pair);
  const marked = markedMessage(difference);
  const views = [manual, graph].map(({ messages }) => viewConversation(messages));
  const messageRow = (index: number) => {
    const cells = views.map(({ [index]: view }) => (view ? describeMessage(view) : ""));
    return row(cells, widths, style(index === marked));
  };
  const messageRows = stretches(Math.max(...views.map(({ length }) => length)), marked).flatMap(
    ({ indexes, isFolded }) =>
      isFolded ? row([`… ${indexes.length} more messages`, ""], widths) : indexes.map(messageRow),
  );
  return [
    printable(`${KINDS[kind].title}: ${summarize(pair)}`),
    row([titles.manual, titles.graph], widths),
    rule(widths),
    ...messageRows,
    rule(widths),
    fact("requests", (side) => `${side.requests.length} sent`),
    fact("tools", describeToolRuns),
    fact("ending", describeEnding),
    ...listed.flatMap((each) => ["", `≠ ${each.heading}`, row([each.manual, each.graph], widths)]),
    ...notes.map((note) =>
      paragraph(note === difference?.advice ? `${note} Give each with --mask, a key as key:NAME.` : note, screenWidth),
    ),
  ].join("\n");
}
