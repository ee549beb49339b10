// Jupyter and GitHub strip style sheets and inline SVG from a notebook that they did not run.
// So a conversation is a plain table, and a diagram is an image.
import { toBase64 } from "../messages/content.js";
import { type Drawable, diagramSvg, listEdges } from "./diagram.js";
import { describeMessage, escapeHtml, printable } from "./transcript.js";
import { type MessageView, viewConversation } from "./view.js";

const JUPYTER = Symbol.for("Jupyter.display");

/** Makes `value` rich as the last value of a notebook cell, and plain text under `console.log`. */
export function displayable<T extends object>(value: T, plain: () => string, rich: () => Record<string, string>): T {
  return Object.defineProperties(value, {
    [JUPYTER]: { value: () => ({ "text/plain": plain(), ...rich() }) },
    [Symbol.for("nodejs.util.inspect.custom")]: { value: plain },
    toString: { value: plain },
  });
}

const code = (text: string) => `<code>${escapeHtml(text)}</code>`;

export const cell = (html: string) =>
  `<td style="text-align:left;vertical-align:top;white-space:pre-wrap">${html}</td>`;

export function messageHtml({ text, reasoning, calls, result }: MessageView): string {
  const lines = [
    result ? `${code(result.callId)} → <b>${escapeHtml(text)}</b>` : escapeHtml(text),
    ...calls.map((call) => `${code(call.id)} asks for <b>${escapeHtml(call.code)}</b>`),
  ];
  const folded = reasoning && `<details><summary><i>reasoning</i></summary>${escapeHtml(reasoning)}</details>`;
  return folded + lines.filter(Boolean).join("<br>");
}

/** A conversation, one row a message, with the id that joins each call to its result. Or a comparison. */
export function show(messages: readonly unknown[] | { difference: unknown }): object {
  if (JUPYTER in Object(messages)) return messages;
  const views = viewConversation(messages as unknown[]);
  const row = (view: MessageView) => `<tr>${cell(`<b>${escapeHtml(view.role)}</b>`)}${cell(messageHtml(view))}</tr>`;
  return displayable(
    {},
    () => views.map(describeMessage).join("\n"),
    () => ({ "text/html": `<table>${views.map(row).join("")}</table>` }),
  );
}

/** The diagram of a compiled graph. Dashed edges are conditional. */
export async function showGraph(graph: { getGraphAsync(): Promise<Drawable> }): Promise<object> {
  const drawable = await graph.getGraphAsync();
  const [svg, edges] = [diagramSvg(drawable), listEdges(drawable.edges)];
  const base64 = toBase64(new TextEncoder().encode(svg));
  const image = `<img alt="${escapeHtml(edges.join("; "))}" src="data:image/svg+xml;base64,${base64}">`;
  return displayable(
    {},
    () => printable(edges.join("\n")),
    () => ({ "image/svg+xml": svg, "text/html": image }),
  );
}
