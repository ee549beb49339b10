// Writes the tables of docs/compare.md, from a real run and from the grader. With --check, fails if it is stale.
import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { tsImport } from "tsx/esm/api";
import { fillIn, markdownTable } from "./generated.mjs";

const FILE = "docs/compare.md";
const { summarize } = await tsImport("../src/testing/compare/report.ts", import.meta.url);
const { GUARDS } = await tsImport("../src/testing/compare/types.ts", import.meta.url);
const comparisons = JSON.parse(
  execFileSync(process.execPath, ["dist/cli/main.js", "compare", "--json"], { maxBuffer: 2 ** 26 }),
);
const rows = comparisons.map(({ name, about, pairs }) => [`\`${name}\``, about, ...pairs.map(summarize)]);
const fresh = await fillIn(FILE, {
  scenarios: markdownTable(["Scenario", "What happens", "Plain pair", "Guarded pair"], rows),
  verdicts: markdownTable(
    ["Verdict", "Missing guard"],
    Object.entries(GUARDS).map(([id, guard]) => [`\`${id}\``, guard]),
  ),
});

if (!process.argv.includes("--check")) writeFileSync(FILE, fresh);
else if (fresh !== readFileSync(FILE, "utf8")) throw new Error(`${FILE} is stale. Run npm run docs:update.`);
