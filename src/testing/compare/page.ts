import { type Drawable, diagramSvg } from "../../display/diagram.js";
import { escapeHtml } from "../../display/transcript.js";
import { type MessageView, viewConversation } from "../../display/view.js";
import {
  KINDS,
  LOOPS,
  type Pair,
  type Report,
  describeEnding,
  explainPair,
  isGood,
  listDifferences,
  markedMessage,
  stretches,
  summarize,
} from "./report.js";
import type { Sides, ToolRun } from "./types.js";

/** Colours come from the text's own, so that it suits a light page and a dark one. */
const CARDS_CSS = `
.cards{display:grid;gap:.45em;align-content:start}
.turn{border:1px solid #8885;border-radius:8px;padding:.4em .7em;min-width:0}
.turn.user{background:#3b82f61a}
.turn.tool{margin-left:1.2em;border-left:3px solid #22a06b;background:#22a06b14}
.turn.failed{border-left-color:#e5484d;background:#e5484d14}
.turn.first{outline:2px solid #e8930c;outline-offset:1px}
.role{display:flex;justify-content:space-between;gap:1em;font-size:.75em;opacity:.8}
.role b{letter-spacing:.05em;text-transform:uppercase;font-weight:600}
.text,.turn code{white-space:pre-wrap}
.turn summary,.turn details .text{font-size:.85em;opacity:.8}
.call{margin:.15em 0}
.id{font:.75em ui-monospace,monospace;opacity:.8}`;

const text = (content: string) => (content ? `<div class="text">${escapeHtml(content)}</div>` : "");

const callLine = (label: string, code: string, note: string) =>
  `<div class="call">${label} <code>${escapeHtml(code)}</code> <span class="id">${escapeHtml(note)}</span></div>`;

/** One message, with the index that errors and differences cite. A result repeats its call. */
function cardHtml({ index, role, reasoning, calls, result, text: said }: MessageView, isMarked = false): string {
  const classes = [
    "turn",
    (role === "user" || role === "tool") && role,
    result && (result.failed || result.call?.answeredAt !== index) && "failed",
    isMarked && "first",
  ];
  return [
    `<div class="${classes.filter(Boolean).join(" ")}">`,
    `<div class="role"><b>${escapeHtml(role)}</b><code>messages[${index}]</code></div>`,
    reasoning && `<details><summary>reasoning</summary>${text(reasoning)}</details>`,
    result ? callLine(result.label, result.call?.code ?? "(no such call)", result.callId) : "",
    text(result ? `↳ ${said}` : said),
    ...calls.map(({ label, code, id, answeredAt }) =>
      callLine(`${label} asks for`, code, answeredAt === undefined ? `${id}, no result` : id),
    ),
    "</div>",
  ].join("");
}

const TIMELINE_CSS = `
.run{display:grid;grid-template-columns:6.5rem 1fr 4.2rem;gap:.5rem;align-items:center;font-size:.8rem}
.run>:last-child{text-align:right}
.track{background:#8882;border-radius:3px}.bar{height:.55rem;min-width:3px;background:#22a06b;border-radius:3px}
.axis{display:flex;justify-content:space-between;border-top:1px solid #888;font-size:.7rem;opacity:.8;white-space:nowrap}`;

const MOST_BARS = 12;
/** So that instant tools look instant. */
const SHORTEST_AXIS_MS = 100;

/** One axis for both loops, which ends on a round number. */
function axisLength({ manual, graph }: Sides<unknown>): number {
  const runs = [...manual.toolRuns, ...graph.toolRuns];
  const latest = runs.reduce((time, { start, end }) => Math.max(time, end ?? start), SHORTEST_AXIS_MS);
  const step = 10 ** Math.floor(Math.log10(latest)) / 2;
  return Math.ceil(latest / step) * step;
}

export const describeDuration = ({ start, end, reused }: ToolRun) =>
  reused ? "reused" : end === null ? "no end" : end - start < 1 ? "instant" : `${(end - start).toFixed(0)} ms`;

function timelineHtml(toolRuns: ToolRun[], length: number): string {
  if (toolRuns.length === 0) return "";
  const percent = (milliseconds: number) => `${((99 * milliseconds) / length).toFixed(1)}%`;
  const row = (name: string, track: string, note: string) =>
    `<div class="run"><span>${name}</span>${track}<span>${note}</span></div>`;
  const bars = toolRuns.slice(0, MOST_BARS).map((run) => {
    const bar = `<div class="bar" style="margin-left:${percent(run.start)};width:${percent((run.end ?? length) - run.start)}"></div>`;
    return row(`<code>${escapeHtml(run.name)}</code>`, `<div class="track">${bar}</div>`, describeDuration(run));
  });
  const more = toolRuns.length > MOST_BARS ? row(`${toolRuns.length - MOST_BARS} more`, "<span></span>", "") : "";
  const ticks = [0, length / 2, length].map((time) => `<span>${time} ms</span>`).join("");
  return bars.join("") + more + row("time in tools", `<div class="axis">${ticks}</div>`, "");
}

const CSS = `
:root{color-scheme:light dark;font:15px/1.45 system-ui,sans-serif}
body{max-width:72rem;margin:0 auto;padding:1rem 1rem 4rem;overflow-wrap:anywhere;background:Canvas}
h1{font-size:1.5rem;margin:.3rem 0}h2{margin:1.2rem 0 .2rem;font-size:1.2rem}h3{font-size:1rem;margin:1.2rem 0 .5rem}h4{margin:0 0 .4rem}
h3 span,.about{font-weight:400;opacity:.8;margin:0}
ul{margin:.4rem 0 1rem;padding-left:1.2rem}summary{cursor:pointer}
.scenario{border-top:1px solid #8885}.scenario[open]{padding-bottom:1.5rem}
.scenario>summary,.heads{display:grid;grid-template-columns:12.5rem 3fr 2fr;gap:.1rem 1rem;padding:.45rem 0}
.scenario>summary{position:sticky;top:0;z-index:1;background:Canvas}
.scenario>summary b::before{content:"▸ "}.scenario[open]>summary b::before{content:"▾ "}
.scenario>summary i{display:none;font-style:normal;opacity:.7}.heads{font-weight:600;opacity:.8}
.bad{color:#e5484d;font-weight:600}
.columns{display:grid;grid-template-columns:repeat(2,minmax(0,1fr));gap:1.2rem}
.note{border-left:3px solid #e8930c;background:#e8930c1a;padding:.3rem .6rem;margin:0 0 .7rem;white-space:pre-wrap;font-size:.9rem}
.note.wrong{border-color:#e5484d;background:#e5484d14}
.facts{margin:.6rem 0;font-size:.9rem;white-space:pre-wrap}
.more>summary{opacity:.8;font-size:.9rem;margin:.2rem 0}
.top{position:fixed;right:1rem;bottom:1rem;z-index:2;padding:.45rem .9rem;border:1px solid #888;border-radius:2rem;background:Canvas;color:inherit;text-decoration:none}
figure{margin:0}svg{max-width:100%;height:auto}
@media(max-width:40rem){
.columns,.scenario>summary{grid-template-columns:minmax(0,1fr)}.heads,section .repeat{display:none}
.scenario>summary span{font-size:.85rem;padding-left:1em}.scenario>summary i{display:inline}.scenario[open]>summary span{display:none}
}${CARDS_CSS}${TIMELINE_CSS}`;

/** One page that needs nothing else. It has no script, and its policy lets it load nothing. */
export function comparisonPage(reports: Report[], diagrams: Record<string, Drawable> = {}): string {
  const kinds = reports[0]!.pairs.map(({ kind }) => KINDS[kind]);
  const figures = Object.entries(diagrams).map(
    ([title, graph]) => `<figure><h4>${escapeHtml(title)}</h4>${diagramSvg(graph)}</figure>`,
  );
  const heads = `<div class="heads"><span>Scenario</span>${kinds.map(({ title }) => `<span>${title}</span>`).join("")}</div>`;
  return `<!doctype html>
<html lang="en"><meta charset="utf-8">
<meta name="viewport" content="width=device-width,initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>The manual loop beside LangGraph</title><style>${CSS}</style>
<h1>The manual loop beside LangGraph</h1>
<p class="about">The two loops of a pair get the same replies from the model, so any difference is the loop's own.</p>
<ul>${reports[0]!.pairs.map((pair) => `<li>${escapeHtml(explainPair(pair))}</li>`).join("")}</ul>
${reports.length > 1 ? heads + reports.map(folded).join("\n") : `<h2>${escapeHtml(reports[0]!.name)}</h2>${body(reports[0]!)}`}
${figures.length > 0 ? `<h2>The graph</h2><p class="about">A dashed edge is taken on a condition.</p><div class="columns">${figures.join("")}</div>` : ""}
<a class="top" href="#top">↑ Top</a>
</html>
`;
}

/** A row of the overview, which opens. */
function folded(report: Report): string {
  const cells = report.pairs.map(
    (pair) =>
      `<span${isGood(pair) ? "" : ' class="bad"'}><i>${KINDS[pair.kind].title}: </i>${escapeHtml(summarize(pair))}</span>`,
  );
  return `<details class="scenario"><summary><b>${escapeHtml(report.name)}</b>${cells.join("")}</summary>${body(report)}</details>`;
}

const body = ({ about, pairs }: Report) => `<p class="about">${escapeHtml(about)}</p>${pairs.map(pairHtml).join("")}`;

function notesHtml(pair: Pair): string {
  const { titles, grades = {} } = pair;
  const note = (kind: string, heading: string, lines: string[]) =>
    `<p class="note${kind}"><b>${escapeHtml(heading)}</b>\n${lines.join("\n")}</p>`;
  const faults = LOOPS.map((loop) => {
    const { saw = "", guard } = grades[loop] ?? {};
    const lines = [`A user would see: ${saw}`, `Missing guard: ${guard}`].map(escapeHtml);
    return guard ? note(" wrong", `${titles[loop]} got it wrong`, lines) : "";
  });
  const { listed, notes } = listDifferences(pair);
  const differences = listed.map((each) =>
    note(
      "",
      each.heading,
      LOOPS.map((loop) => `${escapeHtml(titles[loop])}: <code>${escapeHtml(each[loop])}</code>`),
    ),
  );
  return [...faults, ...differences, ...notes.map((text) => `<p class="facts">${escapeHtml(text)}</p>`)].join("");
}

function conversationHtml(messages: unknown[], marked: number | undefined): string {
  const views = viewConversation(messages);
  const parts = stretches(views.length, marked).map(({ indexes, isFolded }) => {
    const cards = indexes.map((index) => cardHtml(views[index]!, index === marked)).join("");
    const summary = `<summary>${indexes.length} more messages</summary>`;
    return isFolded ? `<details class="more">${summary}<div class="cards">${cards}</div></details>` : cards;
  });
  const missing = marked === views.length ? `<div class="turn first about">no messages[${marked}]</div>` : "";
  return parts.join("") + missing;
}

function pairHtml(pair: Pair): string {
  const marked = markedMessage(pair.difference);
  const axis = axisLength(pair);
  const columns = LOOPS.map((loop) => {
    const side = pair[loop];
    // On a phone the columns stand one under the other, and the same messages twice would only be long.
    const isRepeat = loop === "graph" && marked === undefined;
    return (
      `<section><h4>${escapeHtml(pair.titles[loop])}</h4>` +
      `<div class="cards${isRepeat ? " repeat" : ""}">${conversationHtml(side.messages, marked)}</div>` +
      `<p class="facts"><b>Requests</b> ${side.requests.length}\n<b>Ending</b> ${escapeHtml(describeEnding(side))}</p>` +
      `${timelineHtml(side.toolRuns, axis)}</section>`
    );
  });
  const heading = `<h3>${KINDS[pair.kind].title}: <span>${escapeHtml(summarize(pair))}</span></h3>`;
  return `${heading}${notesHtml(pair)}<div class="columns">${columns.join("")}</div>`;
}
