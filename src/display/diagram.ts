import { escapeHtml } from "./transcript.js";

/** What `graph.getGraphAsync()` gives. */
export interface Drawable {
  nodes: Record<string, unknown>;
  edges: { source: string; target: string; conditional?: boolean }[];
}

const [ROW, BOX_HEIGHT] = [68, 34];
const LEAST = { width: 340, boxWidth: 120 };
const bowOf = (rows: number) => 34 + 24 * rows;
// A Chinese character is about twice as wide as a letter.
const textWidth = (name: string) => 8 * (name.length + name.replace(/[^\u2e80-\uffff]/g, "").length);

/** A small graph as one column of nodes. It is drawn here because LangGraph's PNG needs a web service. */
export function diagramSvg({ nodes, edges }: Drawable): string {
  const names = [...Object.keys(nodes).filter((name) => name !== "__end__"), "__end__"];
  const boxWidth = Math.max(LEAST.boxWidth, ...names.map((name) => textWidth(name) + 16));
  const spans = edges.map(({ source, target }) => Math.abs(names.indexOf(source) - names.indexOf(target)));
  // A curve reaches three quarters of the way to its control points, on either side.
  const width = Math.max(LEAST.width, boxWidth + 1.5 * bowOf(Math.max(0, ...spans)) + 8);
  const [middle, height] = [width / 2, names.length * ROW];
  const y = (row: number) => ROW / 2 + row * ROW;

  const arrows = edges.map(({ source, target, conditional }) => {
    const [from, to] = [names.indexOf(source), names.indexOf(target)];
    // Forward edges bow to the right and backward ones to the left, further for each row they pass.
    const side = to >= from ? 1 : -1;
    const x = middle + (side * boxWidth) / 2;
    const bow = x + side * bowOf(Math.abs(to - from));
    const spread = from === to ? 9 : 0;
    const path =
      to === from + 1
        ? `M${middle} ${y(from) + BOX_HEIGHT / 2}V${y(to) - BOX_HEIGHT / 2}`
        : `M${x} ${y(from) + spread}C${bow} ${y(from) + 2 * spread} ${bow} ${y(to) - 2 * spread} ${x} ${y(to) - spread}`;
    return `<path d="${path}" fill="none" stroke="#7d8590" stroke-width="1.6" marker-end="url(#arrow)"${conditional ? ' stroke-dasharray="5 4"' : ""}/>`;
  });
  const boxes = names.map((name, row) => {
    const isEnd = name.startsWith("__");
    return (
      `<rect x="${middle - boxWidth / 2}" y="${y(row) - BOX_HEIGHT / 2}" width="${boxWidth}" height="${BOX_HEIGHT}" rx="${isEnd ? 17 : 6}" fill="${isEnd ? "#5c6570" : "#2563eb"}"/>` +
      `<text x="${middle}" y="${y(row) + 5}" text-anchor="middle" fill="#fff" font-family="sans-serif" font-size="14">${escapeHtml(name.replaceAll("__", ""))}</text>`
    );
  });
  return (
    `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" viewBox="0 0 ${width} ${height}" role="img" aria-label="${escapeHtml(listEdges(edges).join("; "))}">` +
    `<marker id="arrow" viewBox="0 0 8 8" refX="8" refY="4" markerWidth="6" markerHeight="6" orient="auto"><path d="M0 0L8 4L0 8z" fill="#7d8590"/></marker>` +
    `${arrows.join("")}${boxes.join("")}</svg>`
  );
}

export const listEdges = (edges: Drawable["edges"]) =>
  edges.map(({ source, target, conditional }) =>
    `${source} ${conditional ? "may go" : "goes"} to ${target}`.replaceAll("__", ""),
  );
