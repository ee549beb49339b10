// Turns results into the tables and the chart of docs/performance.md.
import { markdownTable } from "../scripts/generated.mjs";
import { WORKLOADS } from "./workloads.mjs";

export const PEERS = ["stockLoop", "stockGraph", "createAgent", "vercel", "runTools"];
export const FIELD = ["runManual", "runGraph", ...PEERS, "bare"];
export const OTHER_PATHS = ["safeAgent", "guardedAgent"];
const LABELS = { stockLoop: "stock loop", stockGraph: "stock graph", vercel: "Vercel AI", bare: "bare HTTP" };
const label = (name) => LABELS[name] ?? name;

export const figure = (value) =>
  value >= 100 ? Math.round(value).toLocaleString("en") : value.toPrecision(value < 1 ? 2 : 3);
/** A miss is rounded down, so that it never prints as its own target. */
export const ratio = (value, target) =>
  value < target ? `${(Math.floor(value * 10) / 10).toFixed(1)}× (**under ${target}**)` : `${value.toFixed(1)}×`;

export function loopTables(results) {
  const rows = (has, cells) =>
    Object.entries(results).flatMap(([id, result]) =>
      result[has] ? [[WORKLOADS[id].title, ...cells(result, WORKLOADS[id])]] : [],
    );
  const growth = (result, { tenTimes }) => {
    const grown = (name, key) => ratio(result[name][key] / results[tenTimes][name][key]);
    return [
      grown("runManual", "bytes"),
      ...["cpu", "megabytes"].flatMap((key) => [grown("runManual", key), grown("runGraph", key)]),
    ];
  };
  const scaled = Object.entries(results).filter(([id]) => results[WORKLOADS[id].tenTimes]);

  return {
    ratios: markdownTable(
      [
        "Workload",
        "Fastest peer",
        "runManual against it",
        "the same, with `fetch` wrapped",
        "runGraph against the stock graph",
      ],
      rows("bare", (result, { targets }) => {
        const [best] = PEERS.toSorted((a, b) => result[a].cpu - result[b].cpu);
        return [
          label(best),
          ratio(result[best].cpu / result.runManual.cpu, targets[0]),
          result.overFetch ? ratio(result[best].cpu / result.overFetch.cpu, targets[2]) : "not run",
          ratio(result.stockGraph.cpu / result.runGraph.cpu, targets[1]),
        ];
      }),
    ),
    milliseconds: markdownTable(
      ["Workload", ...FIELD.map(label)],
      rows("bare", (result) => FIELD.map((name) => figure(result[name].cpu))),
    ),

    "model-alone": markdownTable(
      ["Workload", "`.stream()`, ms", "against stock", "Graph in `messages` mode, ms", "against stock"],
      rows("safeLoop", ({ safeLoop, stockLoop, safeGraph, stockGraph }) => [
        figure(safeLoop.cpu),
        ratio(stockLoop.cpu / safeLoop.cpu, 2),
        figure(safeGraph.cpu),
        ratio(stockGraph.cpu / safeGraph.cpu, 2),
      ]),
    ),
    "other-paths": markdownTable(
      ["Workload", "runManual, ms", "createAgent on our model, ms", "with `guardMiddleware`, ms"],
      rows("safeAgent", (result) => ["runManual", ...OTHER_PATHS].map((name) => figure(result[name].cpu))),
    ),
    growth: markdownTable(
      ["Ten times the size", "Bytes", "runManual CPU", "runGraph CPU", "runManual memory", "runGraph memory"],
      scaled.map(([id, result]) => [WORKLOADS[id].title, ...growth(result, WORKLOADS[id])]),
    ),
  };
}

export const crowdTable = (result) =>
  markdownTable(
    ["Contender", "CPU a conversation, ms", "Peak MB", "Sends reasoning back"],
    FIELD.map((name) => {
      const { cpu, megabytes, sendsReasoning } = result[name];
      return [label(name), figure(cpu), figure(megabytes), sendsReasoning ? "yes" : "no"];
    }),
  );

export function chart(result, title) {
  const names = FIELD.toSorted((a, b) => result[a].cpu - result[b].cpu);
  const longest = result[names.at(-1)].cpu;
  const bars = names.map((name, row) => {
    const [y, width] = [44 + row * 28, Math.round((440 * result[name].cpu) / longest)];
    const fill = /^run(Manual|Graph)/.test(name) ? "#2563eb" : "#9aa4b0";
    return `<text x="110" y="${y + 14}" text-anchor="end">${label(name)}</text><rect x="120" y="${y}" width="${width}" height="19" rx="3" fill="${fill}"/><text x="${126 + width}" y="${y + 14}">${figure(result[name].cpu)}</text>`;
  });
  return `<svg xmlns="http://www.w3.org/2000/svg" width="620" height="${54 + names.length * 28}" font-family="sans-serif" font-size="13" fill="#1f2328">
<rect width="100%" height="100%" fill="#fff"/><text x="12" y="24" font-weight="bold">${title}: client CPU a conversation, ms</text>
${bars.join("\n")}
</svg>
`;
}
