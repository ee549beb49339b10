// build: write the site to site/dist/. serve: build it, and serve it on this machine.
import { execFileSync } from "node:child_process";
import { existsSync, statSync } from "node:fs";
import { relative, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { register } from "tsx/esm/api";

const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const { positionals, values } = parseArgs({
  allowPositionals: true,
  options: { port: { type: "string" }, out: { type: "string" } },
});

// The editor is installed on demand, as most users of the package never need it.
const installed = here("node_modules/.package-lock.json");
if (!existsSync(installed) || statSync(installed).mtimeMs < statSync(here("package-lock.json")).mtimeMs) {
  const npm = process.env.npm_execpath;
  const args = ["ci", "--include=dev", "--no-audit", "--no-fund", "--prefix", here(".")];
  execFileSync(npm ? process.execPath : "npm", npm ? [npm, ...args] : args, { stdio: "inherit" });
}

register({ tsconfig: false });
const { buildSite, serveSite } = await import("./build.ts");
const folder = resolve(values.out ?? here("dist"));
const { gzipped } = await buildSite(folder);
console.log(
  `Built ${relative(".", folder)}: ${Math.round(gzipped / 1000)} KB gzipped. Its index.html opens from a disk too.`,
);
if (positionals[0] === "serve") console.log(`Open ${await serveSite(folder, values.port && Number(values.port))}`);
