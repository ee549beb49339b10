// npm run bench [-- part…]. With --write, it rewrites the tables of docs/performance.md.
import { writeFileSync } from "node:fs";
import { cpus } from "node:os";
import { parseArgs } from "node:util";
import { fillIn, markdownTable } from "../scripts/generated.mjs";
import { billTable } from "./bill.mjs";
import { bundleTable } from "./bundles.mjs";
import { measureInterfaces } from "./interfaces.mjs";
import { measure } from "./measure.mjs";
import { FIELD, OTHER_PATHS, chart, crowdTable, figure, loopTables } from "./report.mjs";
import { storageTables } from "./storage.mjs";
import { WORKLOADS } from "./workloads.mjs";

/** Each gives sections of the page, by name. */
const PARTS = {
  cpu: () => measureCpu(Object.keys(WORKLOADS).filter((id) => id !== "crowd")),
  bill: async () => ({ bill: await billTable() }),
  bundles: async () => ({ bundles: await bundleTable() }),
  async interfaces() {
    const timings = [];
    for await (const [what, time] of measureInterfaces()) timings.push([what, figure(time)]);
    return { interfaces: markdownTable(["What", "ms"], timings) };
  },
  storage: storageTables,
  crowd: async () => ({ crowd: crowdTable(await measure("crowd", FIELD)) }),
};
/** Each of these takes about five minutes, so it runs only when it is named. */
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
for (const id of named.filter((each) => each in PARTS)) {
  announce(id);
  await report(await PARTS[id]());
}
announce("done");
