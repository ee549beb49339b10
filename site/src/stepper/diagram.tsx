import type { Frame, Trace } from "./frames.ts";

const [GAP, MIN_WIDTH, HEIGHT, MIDDLE, LETTER] = [52, 84, 30, 48, 8];

/** A Chinese character is as wide as two letters. */
const widthOf = (name: string) => Math.max(MIN_WIDTH, LETTER * (name.replace(/[^ -~]/gu, "xx").length + 2));
const span = (names: string[]) => names.reduce((sum, name) => sum + widthOf(name) + GAP, 0);

/** The learner's graph in one row, with the current node or edge lit. */
export function Diagram({ graph, frame }: { graph: Trace["graph"]; frame: Frame | undefined }) {
  const names = graph ? [...graph.nodes.filter((name) => name !== "__end__"), "__end__"] : [];
  const x = (name: string) => span(names.slice(0, names.indexOf(name))) + span([name]) / 2;

  const pathOf = (source: string, target: string) => {
    const [from, to] = [x(source), x(target)];
    if (names[names.indexOf(source) + 1] === target)
      return `M${from + widthOf(source) / 2} ${MIDDLE}H${to - widthOf(target) / 2 - 2}`;
    // Forward edges pass above, and backward ones below.
    const side = to > from ? -1 : 1;
    const [y, bend, spread] = [MIDDLE + (side * HEIGHT) / 2, MIDDLE + side * 50, from === to ? 20 : 0];
    return `M${from + spread} ${y}C${from + spread} ${bend} ${to - spread} ${bend} ${to - spread} ${y + side * 2}`;
  };
  const label = graph?.edges.map(({ source, target }) => `${source} → ${target}`.replaceAll("__", "")).join(", ");
  return (
    <svg class="diagram" viewBox={`0 0 ${span(names) || 1} ${MIDDLE * 2}`} role="img" aria-label={label}>
      {["", "lit"].map((state) => (
        <marker
          key={state}
          id={`arrow${state}`}
          class={state}
          viewBox="0 0 8 8"
          refX="7"
          refY="4"
          markerWidth="9"
          markerHeight="9"
          markerUnits="userSpaceOnUse"
          orient="auto"
        >
          <path d="M0 0L8 4L0 8z" />
        </marker>
      ))}
      {graph?.edges.map(({ source, target, conditional }) => {
        const state = frame?.edge?.source === source && frame.edge.target === target ? "lit" : "";
        return (
          <path
            key={`${source} ${target}`}
            class={`edge ${state}`}
            d={pathOf(source, target)}
            stroke-dasharray={conditional ? "5 4" : undefined}
            marker-end={`url(#arrow${state})`}
          />
        );
      })}
      {names.map((name) => {
        const isEnd = name.startsWith("__");
        return (
          <g key={name} class={frame?.node === name ? "node lit" : "node"}>
            <rect
              x={x(name) - widthOf(name) / 2}
              y={MIDDLE - HEIGHT / 2}
              width={widthOf(name)}
              height={HEIGHT}
              rx={isEnd ? HEIGHT / 2 : 7}
            />
            <text x={x(name)} y={MIDDLE + 4.5}>
              {isEnd ? name.replaceAll("__", "").toUpperCase() : name}
            </text>
          </g>
        );
      })}
    </svg>
  );
}
