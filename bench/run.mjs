// npm run bench [-- part…]. With --write, it rewrites the tables of docs/performance.md.
import { writeFileSync } from "node:fs";
import { cpus } from "node:os";
import { parseArgs } from "node:util";
import { fillIn, markdownTable } from "../scripts/generated.mjs";
import { billTable } from "./bill.mjs";
import { bundleTable } from "./bundles.mjs";
import { measureInterfaces } from "./interfaces.mjs";
import { measure } from "./measure.mjs";
import { FIELD, OTHER_PATHS, chart, figure, loopTables } from "./report.mjs";
import { storageTables } from "./storage.mjs";
import { WORKLOADS } from "./workloads.mjs";

/** Each gives sections of the page, by name. */
const PARTS = {
  bill: async () => ({ bill: await billTable() }),
  storage: storageTables,
  bundles: async () => ({ bundles: await bundleTable() }),
  async interfaces() {
    const timings = [];
    for await (const [what, time] of measureInterfaces()) timings.push([what, figure(time)]);
    return { interfaces: markdownTable(["What", "ms"], timings) };
  },
};

const SLOWEST_PEERS = ["createAgent", "vercel"];

function contendersFor(id) {
  if (WORKLOADS[id].tenTimes) return ["runManual", "runGraph"];
  // On the crowd, the two slowest peers would take three minutes, so they run only when it is asked for by name.
  if (id === "crowd" && !positionals.includes(id)) return FIELD.filter((name) => !SLOWEST_PEERS.includes(name));
  return [
    ...FIELD,
    ...(WORKLOADS[id].pace ? [] : ["overFetch"]),
    ...(["article", "paced"].includes(id) ? ["safeLoop", "safeGraph"] : []),
    ...(["article", "blocking", "calls40"].includes(id) ? OTHER_PATHS : []),
  ];
}

const { values, positionals } = parseArgs({ options: { write: { type: "boolean" } }, allowPositionals: true });
const known = [...Object.keys(WORKLOADS), ...Object.keys(PARTS)];
if (positionals.some((id) => !known.includes(id)) || (values.write && positionals.some((id) => !(id in PARTS)))) {
  console.error(`Give some of: ${known.join(" ")}. --write takes all, or some of: ${Object.keys(PARTS).join(" ")}`);
  process.exit(2);
}

const results = {};
const sections = {};
for (const id of positionals.length > 0 ? positionals : known) {
  console.error(`${Math.round(process.uptime())} s: ${id}`);
  if (id in PARTS) Object.assign(sections, await PARTS[id]());
  else results[id] = await measure(id, contendersFor(id));
}

if (Object.keys(results).length > 0)
  Object.assign(sections, loopTables(results), {
    machine: `Node ${process.versions.node}, ${cpus().length} cores of ${cpus()[0].model.trim()}. The run took ${Math.round(process.uptime())} seconds.`,
  });
for (const [name, text] of Object.entries(sections)) if (text) console.log(`\n## ${name}\n\n${text}`);
if (values.write) {
  writeFileSync("docs/performance.md", await fillIn("docs/performance.md", sections));
  if (results.article) writeFileSync("docs/cpu.svg", chart(results.article, WORKLOADS.article.title));
}
