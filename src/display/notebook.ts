// Jupyter and GitHub strip style sheets and inline SVG from a notebook that they did not run.
// So a conversation is a plain table, and a diagram is an image.
import { type Turn, normalizeAll } from "../messages/normal.js";
import { type Drawable, diagramSvg, listEdges } from "./diagram.js";
import { escapeHtml } from "./html.js";
import { contentOf, describeCall, describeMessages, printable } from "./transcript.js";

/** Rich as the last value of a notebook cell, and plain text under `console.log`. */
const displayable = (plain: string, rich: Record<string, string>): object => ({
  [Symbol.for("Jupyter.display")]: () => ({ "text/plain": plain, ...rich }),
  [Symbol.for("nodejs.util.inspect.custom")]: () => plain,
  toString: () => plain,
});

const code = (text: string) => `<code>${escapeHtml(text)}</code>`;
const cell = (html: string) => `<td style="text-align:left;vertical-align:top;white-space:pre-wrap">${html}</td>`;

function row(turn: Turn): string {
  const lines = [
    turn.role === "tool" ? `${code(turn.callId)} → <b>${escapeHtml(contentOf(turn))}</b>` : escapeHtml(contentOf(turn)),
    ...turn.calls.map((call) => `${code(call.id)} asks for <b>${escapeHtml(describeCall(call))}</b>`),
  ];
  const reasoning = turn.reasoning
    ? `<details><summary><i>reasoning</i></summary>${escapeHtml(turn.reasoning)}</details>`
    : "";
  return `<tr>${cell(`<b>${escapeHtml(turn.role)}</b>`)}${cell(reasoning + lines.filter(Boolean).join("<br>"))}</tr>`;
}

/** A conversation, one row a message, with the id that joins each call to its result. */
export const show = (messages: readonly unknown[]) =>
  displayable(describeMessages(messages), {
    "text/html": `<table>${normalizeAll(messages).map(row).join("")}</table>`,
  });

/** The diagram of a compiled graph. Dashed edges are conditional. */
export async function showGraph(graph: { getGraphAsync(): Promise<Drawable> }): Promise<object> {
  const drawable = await graph.getGraphAsync();
  const [svg, edges] = [diagramSvg(drawable), listEdges(drawable.edges)];
  const image = `<img alt="${escapeHtml(edges.join("; "))}" src="data:image/svg+xml;base64,${Buffer.from(svg).toString("base64")}">`;
  return displayable(printable(edges.join("\n")), { "image/svg+xml": svg, "text/html": image });
}
