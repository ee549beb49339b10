// npm run bench [-- part…]. With --write, it rewrites the tables of docs/performance.md.
import { writeFileSync } from "node:fs";
import { cpus } from "node:os";
import { parseArgs } from "node:util";
import { fillIn, markdownTable } from "../scripts/generated.mjs";
import { measure } from "./measure.mjs";
import { FIELD, OTHER_PATHS, chart, crowdTable, figure, loopTables } from "./report.mjs";
import { WORKLOADS } from "./workloads.mjs";

/**
 * Each gives sections of the page, by name. On Linux, a child's peak memory is never below what its parent held.
 * So the parts that read peak memory run first, and the other parts are loaded only after them.
 */
const PARTS = {
  cpu: () => measureCpu(Object.keys(WORKLOADS).filter((id) => id !== "crowd")),
  crowd: async () => ({ crowd: crowdTable(await measure("crowd", FIELD)) }),
  bill: async () => ({ bill: await (await import("./bill.mjs")).billTable() }),
  bundles: async () => ({ bundles: await (await import("./bundles.mjs")).bundleTable() }),
  async interfaces() {
    const { measureInterfaces } = await import("./interfaces.mjs");
    const timings = [];
    for await (const [what, time] of measureInterfaces()) timings.push([what, figure(time)]);
    return { interfaces: markdownTable(["What", "ms"], timings) };
  },
  storage: async () => (await import("./storage.mjs")).storageTables(),
};
/** Each of these takes several minutes, so it runs only when it is named. */
const SLOW_PARTS = ["storage", "crowd"];

function contendersFor(id) {
  if (WORKLOADS[id].tenTimes) return ["runManual", "runGraph"];
  return [
    ...FIELD,
    ...(WORKLOADS[id].pace ? [] : ["overFetch"]),
    ...(["article", "paced"].includes(id) ? ["safeLoop", "safeGraph"] : []),
    ...(["article", "blocking", "calls40"].includes(id) ? OTHER_PATHS : []),
  ];
}

const announce = (id) => console.error(`${Math.round(process.uptime())} s: ${id}`);

async function measureCpu(ids) {
  const results = {};
  for (const id of ids) {
    announce(id);
    results[id] = await measure(id, contendersFor(id));
  }
  if (values.write) writeFileSync("docs/cpu.svg", chart(results.article, WORKLOADS.article.title));
  const machine = `Node ${process.versions.node}, on ${cpus().length} cores of ${cpus()[0].model.trim()}.`;
  return { machine, ...loopTables(results) };
}

const { values, positionals } = parseArgs({ options: { write: { type: "boolean" } }, allowPositionals: true });
const named = positionals.length > 0 ? positionals : Object.keys(PARTS).filter((id) => !SLOW_PARTS.includes(id));
const workloads = named.filter((id) => !(id in PARTS));
if (workloads.some((id) => values.write || !(id in WORKLOADS))) {
  const [parts, rows] = [PARTS, WORKLOADS].map((each) => Object.keys(each).join(" "));
  console.error(`Give some of: ${parts}. Without --write, you can also give single workloads: ${rows}.`);
  process.exit(2);
}

async function report(sections) {
  for (const [name, text] of Object.entries(sections)) if (text) console.log(`\n## ${name}\n\n${text}`);
  if (values.write) writeFileSync("docs/performance.md", await fillIn("docs/performance.md", sections));
}

if (workloads.length > 0) await report(await measureCpu(workloads));
for (const id of Object.keys(PARTS).filter((each) => named.includes(each))) {
  announce(id);
  await report(await PARTS[id]());
}
announce("done");
