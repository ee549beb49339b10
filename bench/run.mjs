// npm run bench [-- workload…]. With --write, it adds the tenfold sizes and rewrites docs/performance.md.
import { writeFileSync } from "node:fs";
import { cpus } from "node:os";
import { parseArgs } from "node:util";
import { fillIn, markdownTable } from "../scripts/generated.mjs";
import { measureInterfaces } from "./interfaces.mjs";
import { measure } from "./measure.mjs";
import { FIELD, chart, figure, loopTables } from "./report.mjs";
import { WORKLOADS } from "./workloads.mjs";

const MODEL_ALONE = new Set(["article", "paced", "argument20", "thought"]);
const { values, positionals } = parseArgs({ options: { write: { type: "boolean" } }, allowPositionals: true });
const known = [...Object.keys(WORKLOADS), "interfaces"];
const usual = known.filter((id) => !WORKLOADS[id]?.tenTimes);
const chosen = positionals.length > 0 ? positionals : values.write ? known : usual;
if (chosen.some((id) => !known.includes(id)) || (values.write && positionals.length > 0)) {
  console.error(`Give --write, or some of: ${known.join(" ")}`);
  process.exit(2);
}

const results = {};
const timings = [];
for (const id of chosen) {
  console.error(`${Math.round(process.uptime())} s: ${id}`);
  if (id === "interfaces") for await (const [what, time] of measureInterfaces()) timings.push([what, figure(time)]);
  else if (WORKLOADS[id].tenTimes) results[id] = await measure(id, ["runManual", "runGraph"]);
  else results[id] = await measure(id, MODEL_ALONE.has(id) ? [...FIELD, "safeLoop", "safeGraph"] : FIELD);
}

const sections = {
  machine: `Node ${process.versions.node}, ${cpus().length} cores of ${cpus()[0].model.trim()}. The run took ${Math.round(process.uptime())} seconds.`,
  ...loopTables(results),
  interfaces: markdownTable(["What", "ms"], timings),
};
for (const [name, text] of Object.entries(sections)) if (text) console.log(`\n## ${name}\n\n${text}`);
if (values.write) {
  writeFileSync("docs/performance.md", await fillIn("docs/performance.md", sections));
  writeFileSync("docs/cpu.svg", chart(results.article, WORKLOADS.article.title));
}
