// Builds dist/: the library as ESM and as CommonJS, each with types, and the command as a bundle.
import { build } from "esbuild";
import { execFileSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync, renameSync, readFileSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { licenceNotices } from "./licences.mjs";

const readJson = (file) => JSON.parse(readFileSync(file, "utf8"));
const common = { platform: "node", target: "node20.19", logLevel: "warning" };

// A notebook or a test may be reading dist/, so the build happens beside it.
const out = `.build/dist-${process.pid}`;
process.on("exit", () => rmSync(out, { recursive: true, force: true }));

const tsc = `node_modules/typescript/${readJson("node_modules/typescript/package.json").bin.tsc}`;
execFileSync(process.execPath, [tsc, "-p", "scripts/tsconfig.build.json", "--outDir", `${out}/esm`], {
  stdio: "inherit",
});
// jsonc-parser's main file is UMD, which breaks in a user's bundle for Node. So the one file that uses it carries it.
const mainFields = ["module", "main"];
const parser = await build({
  ...common,
  entryPoints: [`${out}/esm/messages/arguments.js`],
  outdir: `${out}/esm/messages`,
  format: "esm",
  bundle: true,
  external: ["../support/*"],
  allowOverwrite: true,
  metafile: true,
  mainFields,
});
writeFileSync(`${out}/LICENSES.txt`, licenceNotices(".", [parser.metafile]));
cpSync(`${out}/esm`, `${out}/cjs`, { recursive: true });
// Node and bundlers read these fields from the package.json that is nearest to a file.
const platforms = Object.entries(readJson("package.json").imports["#platform/*"]);
const inDist = ([condition, path]) => [condition, path.replace(/src\/|dist\/esm\//, "").replace(".ts", ".js")];
const imports = { "#platform/*": Object.fromEntries(platforms.map(inDist)) };
const sideEffects = ["./testing/snapshots/setup.js"];
for (const [folder, type] of Object.entries({ esm: "module", cjs: "commonjs" })) {
  writeFileSync(`${out}/${folder}/package.json`, `${JSON.stringify({ type, imports, sideEffects }, null, 2)}\n`);
}
const modules = readdirSync(`${out}/cjs`, { recursive: true }).filter((file) => file.endsWith(".js"));
await build({
  ...common,
  entryPoints: modules.map((file) => `${out}/esm/${file}`),
  outdir: `${out}/cjs`,
  format: "cjs",
  // Jest cannot run import() in CommonJS without a flag.
  supported: { "dynamic-import": false },
});

// Most of LangChain's start-up is finding and reading its files, which a bundle saves.
const { metafile } = await build({
  ...common,
  entryPoints: ["src/cli/main.ts"],
  outdir: `${out}/cli`,
  format: "esm",
  bundle: true,
  splitting: true,
  minifyWhitespace: true,
  minifySyntax: true,
  metafile: true,
  external: ["jiti"],
  mainFields,
  define: { VERSION: JSON.stringify(readJson("package.json").version) },
  banner: {
    js: 'import{createRequire as __requireFrom}from"node:module";const require=__requireFrom(import.meta.url);',
  },
});

writeFileSync(`${out}/cli/LICENSES.txt`, licenceNotices(".", [metafile]));

// A rename replaces a file in one step, so a reader finds the old file or the new one, and never none.
const filesIn = (folder) =>
  existsSync(folder) ? readdirSync(folder, { recursive: true }).filter((file) => /\.\w+$/.test(file)) : [];
const built = new Set(filesIn(out));
for (const file of built) {
  mkdirSync(dirname(`dist/${file}`), { recursive: true });
  renameSync(`${out}/${file}`, `dist/${file}`);
}
for (const file of filesIn("dist")) if (!built.has(file)) rmSync(`dist/${file}`, { force: true });
