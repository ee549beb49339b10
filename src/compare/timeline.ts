import { escapeHtml } from "../display/escape.js";
import type { Sides, ToolRun } from "./types.js";

export const TIMELINE_CSS = `
.run{display:grid;grid-template-columns:6.5rem 1fr 4.2rem;gap:.5rem;align-items:center;font-size:.8rem}
.run>:last-child{text-align:right}
.track{background:#8882;border-radius:3px}.bar{height:.55rem;min-width:3px;background:#22a06b;border-radius:3px}
.axis{display:flex;justify-content:space-between;border-top:1px solid #888;font-size:.7rem;opacity:.8;white-space:nowrap}`;

const MOST_BARS = 12;
/** So that instant tools look instant. */
const SHORTEST_AXIS_MS = 100;

/** One axis for both loops, which ends on a round number. */
export function axisLength({ manual, graph }: Sides<unknown>): number {
  const runs = [...manual.toolRuns, ...graph.toolRuns];
  const latest = runs.reduce((time, { start, end }) => Math.max(time, end ?? start), SHORTEST_AXIS_MS);
  const step = 10 ** Math.floor(Math.log10(latest)) / 2;
  return Math.ceil(latest / step) * step;
}

export const describeDuration = ({ start, end, reused }: ToolRun) =>
  reused ? "reused" : end === null ? "no end" : end - start < 1 ? "instant" : `${(end - start).toFixed(0)} ms`;

export function timelineHtml(toolRuns: ToolRun[], length: number): string {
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
