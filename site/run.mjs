// build: write the site to site/dist/. serve: build it, and serve it on this machine.
import { relative, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { register } from "tsx/esm/api";
import { installIfNeeded } from "../scripts/install.mjs";

const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const { positionals, values } = parseArgs({
  allowPositionals: true,
  options: { port: { type: "string" }, out: { type: "string" } },
});

// The editor is installed on demand, as most users of the package never need it.
installIfNeeded(here("."));

register({ tsconfig: false });
const { buildSite, serveSite } = await import("./build.ts");
const folder = resolve(values.out ?? here("dist"));
const { gzipped } = await buildSite(folder);
console.log(
  `Built ${relative(".", folder)}: ${Math.round(gzipped / 1000)} KB gzipped. Its index.html opens from a disk too.`,
);
if (positionals[0] === "serve") console.log(`Open ${await serveSite(folder, values.port && Number(values.port))}`);
