import { type Drawable, diagramSvg, listEdges } from "./diagram.js";
import { CONVERSATION_CSS, conversationHtml } from "./html.js";
import { describeMessages, printable } from "./transcript.js";

/** Rich as the last value of a notebook cell, and plain text under `console.log`. */
const displayable = (plain: string, rich: Record<string, string>): object => ({
  [Symbol.for("Jupyter.display")]: () => ({ "text/plain": plain, ...rich }),
  [Symbol.for("nodejs.util.inspect.custom")]: () => plain,
  toString: () => plain,
});

/** A conversation, with each result under its call. */
export const show = (messages: readonly unknown[]) =>
  displayable(describeMessages(messages), {
    "text/html": `<style>${CONVERSATION_CSS}</style>${conversationHtml(messages)}`,
  });

/** The diagram of a compiled graph. Dashed edges are conditional. */
export async function showGraph(graph: { getGraphAsync(): Promise<Drawable> }): Promise<object> {
  const drawable = await graph.getGraphAsync();
  return displayable(printable(listEdges(drawable.edges).join("\n")), { "image/svg+xml": diagramSvg(drawable) });
}
