// Builds dist/: the library as ESM and as CommonJS, each with types, and the command as a bundle.
import { build } from "esbuild";
import { execFileSync } from "node:child_process";
import { cpSync, readFileSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { licenceNotices } from "./licences.mjs";

const readJson = (file) => JSON.parse(readFileSync(file, "utf8"));
const common = { platform: "node", target: "node20.19", logLevel: "warning" };

rmSync("dist", { recursive: true, force: true });

const tsc = `node_modules/typescript/${readJson("node_modules/typescript/package.json").bin.tsc}`;
execFileSync(process.execPath, [tsc, "-p", "scripts/tsconfig.build.json"], { stdio: "inherit" });
// jsonc-parser's main file is UMD, which breaks in a user's bundle for Node. So the one file that uses it carries it.
const mainFields = ["module", "main"];
const parser = await build({
  ...common,
  entryPoints: ["dist/esm/messages/arguments.js"],
  outdir: "dist/esm/messages",
  format: "esm",
  bundle: true,
  external: ["../support/*"],
  allowOverwrite: true,
  metafile: true,
  mainFields,
});
writeFileSync("dist/LICENSES.txt", licenceNotices(".", [parser.metafile]));
cpSync("dist/esm", "dist/cjs", { recursive: true });
// Node and bundlers read these fields from the package.json that is nearest to a file.
const platforms = Object.entries(readJson("package.json").imports["#platform/*"]);
const inDist = ([condition, path]) => [condition, path.replace(/src\/|dist\/esm\//, "").replace(".ts", ".js")];
const imports = { "#platform/*": Object.fromEntries(platforms.map(inDist)) };
const sideEffects = ["./testing/snapshots/setup.js"];
for (const [folder, type] of Object.entries({ esm: "module", cjs: "commonjs" })) {
  writeFileSync(`dist/${folder}/package.json`, `${JSON.stringify({ type, imports, sideEffects }, null, 2)}\n`);
}
const modules = readdirSync("dist/cjs", { recursive: true }).filter((file) => file.endsWith(".js"));
await build({
  ...common,
  entryPoints: modules.map((file) => `dist/esm/${file}`),
  outdir: "dist/cjs",
  format: "cjs",
  // Jest cannot run import() in CommonJS without a flag.
  supported: { "dynamic-import": false },
});

// Most of LangChain's start-up is finding and reading its files, which a bundle saves.
const { metafile } = await build({
  ...common,
  entryPoints: ["src/cli/main.ts"],
  outdir: "dist/cli",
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

writeFileSync("dist/cli/LICENSES.txt", licenceNotices(".", [metafile]));
