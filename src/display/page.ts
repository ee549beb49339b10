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
import { type Drawable, diagramSvg } from "./diagram.js";
import { CONVERSATION_CSS, conversationHtml, escapeHtml } from "./html.js";

const CSS = `
:root{color-scheme:light dark;font:15px/1.45 system-ui,sans-serif}
body{max-width:72rem;margin:0 auto;padding:1rem;overflow-wrap:anywhere}
h1{font-size:1.5rem}h2{margin:2rem 0 .2rem;font-size:1.25rem}h3{font-size:1rem;margin:1.4rem 0 .5rem}h4{margin:0 0 .4rem}
h3 span,.about{font-weight:400;opacity:.8;margin:0}
table{border-collapse:collapse;width:100%}td,th{border-bottom:1px solid #8885;padding:.3rem .5rem;text-align:left;vertical-align:top;overflow-wrap:normal}
.columns{display:grid;grid-template-columns:repeat(2,minmax(0,1fr));gap:1.2rem}
@media(max-width:40rem){.columns{grid-template-columns:minmax(0,1fr)}table{font-size:.85rem}}
.difference{border-left:3px solid #e8930c;background:#e8930c1a;padding:.3rem .6rem;margin:0 0 .7rem;white-space:pre-wrap;font-size:.9rem}
.facts{margin:.6rem 0;font-size:.9rem;white-space:pre-wrap}
.run{display:grid;grid-template-columns:6rem 1fr 4rem;gap:.5rem;align-items:center;font-size:.8rem}
.track{background:#8882;border-radius:3px}.bar{height:.55rem;min-width:3px;background:#22a06b;border-radius:3px}
figure{margin:0}svg{max-width:100%;height:auto}${CONVERSATION_CSS}`;

/** One page that needs nothing else. It has no script, and its policy lets it load nothing. */
export function comparisonPage(comparisons: Comparison[], diagrams: Partial<Record<Pair["kind"], Drawable>>): string {
  const figures = Object.entries(diagrams).map(
    ([kind, graph]) => `<figure><h4>${TITLES[kind as Pair["kind"]].graph}</h4>${diagramSvg(graph)}</figure>`,
  );
  return `<!doctype html>
<html lang="en"><meta charset="utf-8">
<meta name="viewport" content="width=device-width,initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>The manual loop beside LangGraph</title><style>${CSS}</style>
<h1>The manual loop beside LangGraph</h1>
${comparisons.length > 1 ? overview(comparisons) : ""}
${comparisons.map(section).join("\n")}
<h2>The graph</h2><p class="about">A dashed edge is taken on a condition.</p><div class="columns">${figures.join("")}</div>
</html>
`;
}

function overview(comparisons: Comparison[]): string {
  const rows = comparisons.map(({ name, pairs }, index) => {
    const cells = pairs.map((pair) => `<td>${escapeHtml(summarize(pair))}</td>`).join("");
    return `<tr><td><a href="#s${index}">${escapeHtml(name)}</a></td>${cells}</tr>`;
  });
  return `<table><tr><th>Scenario</th><th>${TITLES.plain.pair}</th><th>${TITLES.guarded.pair}</th></tr>${rows.join("")}</table>`;
}

const section = ({ name, about, pairs }: Comparison, index: number) =>
  `<h2 id="s${index}">${escapeHtml(name)}</h2><p class="about">${escapeHtml(about)}</p>${pairs.map(pairHtml).join("")}`;

function pairHtml(pair: Pair): string {
  const { kind, difference } = pair;
  const runs = [...pair.manual.toolRuns, ...pair.graph.toolRuns];
  // One scale for both columns, with a floor so that instant tools look instant.
  const span = runs.reduce((latest, run) => Math.max(latest, run.end ?? run.start), 50);
  const column = (loop: "manual" | "graph") =>
    `<section><h4>${TITLES[kind][loop]}</h4>` +
    conversationHtml(pair[loop].messages, difference?.in === "messages" ? difference.index : undefined) +
    `<p class="facts">Requests sent: ${pair[loop].requests.length}\nEnds with ${escapeHtml(describeEnding(pair[loop]))}</p>` +
    `${timeline(pair[loop], span)}</section>`;
  const note = difference
    ? `<p class="difference"><b>${describeDifference(difference)}</b>\n${TITLES[kind].manual}: <code>${escapeHtml(difference.manual)}</code>\n${TITLES[kind].graph}: <code>${escapeHtml(difference.graph)}</code></p>`
    : "";
  return `<h3>${TITLES[kind].pair}: <span>${escapeHtml(verdictOf(pair))}</span></h3>${note}<div class="columns">${column("manual")}${column("graph")}</div>`;
}

function timeline({ toolRuns }: Side, span: number): string {
  const percent = (milliseconds: number) => `${((99 * milliseconds) / span).toFixed(1)}%`;
  const rows = toolRuns.map(({ name, start, end }) => {
    const bar = `<div class="bar" style="margin-left:${percent(start)};width:${percent((end ?? span) - start)}"></div>`;
    const took = end === null ? "no end" : `${(end - start).toFixed(0)} ms`;
    return `<div class="run"><code>${escapeHtml(name)}</code><div class="track">${bar}</div><span>${took}</span></div>`;
  });
  return rows.join("");
}
