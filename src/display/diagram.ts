import { escapeHtml } from "./escape.js";

/** What `graph.getGraphAsync()` gives. */
export interface Drawable {
  nodes: Record<string, unknown>;
  edges: { source: string; target: string; conditional?: boolean }[];
}

const [WIDTH, ROW, BOX_WIDTH, BOX_HEIGHT] = [340, 68, 120, 34];

/** A small graph as one column of nodes. It is drawn here because LangGraph's PNG needs a web service. */
export function diagramSvg({ nodes, edges }: Drawable): string {
  const names = [...Object.keys(nodes).filter((name) => name !== "__end__"), "__end__"];
  const [middle, height] = [WIDTH / 2, names.length * ROW];
  const y = (row: number) => ROW / 2 + row * ROW;

  const arrows = edges.map(({ source, target, conditional }) => {
    const [from, to] = [names.indexOf(source), names.indexOf(target)];
    // Forward edges bow to the right and backward ones to the left, further for each row they pass.
    const side = to >= from ? 1 : -1;
    const x = middle + (side * BOX_WIDTH) / 2;
    const bow = x + side * (34 + 24 * Math.abs(to - from));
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
      `<rect x="${middle - BOX_WIDTH / 2}" y="${y(row) - BOX_HEIGHT / 2}" width="${BOX_WIDTH}" height="${BOX_HEIGHT}" rx="${isEnd ? 17 : 6}" fill="${isEnd ? "#5c6570" : "#2563eb"}"/>` +
      `<text x="${middle}" y="${y(row) + 5}" text-anchor="middle" fill="#fff" font-family="sans-serif" font-size="14">${escapeHtml(name.replaceAll("__", ""))}</text>`
    );
  });
  return (
    `<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${height}" viewBox="0 0 ${WIDTH} ${height}" role="img" aria-label="${escapeHtml(listEdges(edges).join("; "))}">` +
    `<marker id="arrow" viewBox="0 0 8 8" refX="8" refY="4" markerWidth="6" markerHeight="6" orient="auto"><path d="M0 0L8 4L0 8z" fill="#7d8590"/></marker>` +
    `${arrows.join("")}${boxes.join("")}</svg>`
  );
}

export const listEdges = (edges: Drawable["edges"]) =>
  edges.map(({ source, target, conditional }) =>
    `${source} ${conditional ? "may go" : "goes"} to ${target}`.replaceAll("__", ""),
  );
