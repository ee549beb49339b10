import { build } from "esbuild";
import { fileURLToPath } from "node:url";
import { gzipSync } from "node:zlib";
import { markdownTable } from "../scripts/generated.mjs";

const ROOT = fileURLToPath(new URL("..", import.meta.url));
const PEERS = ["@langchain/*", "zod"];

/** A minified bundle of one import: its size gzipped, and the packages that it needs from `external`. */
export async function bundle(name, { from = "./dist/esm/index.js", platform = "browser", external = PEERS } = {}) {
  const { outputFiles, metafile } = await build({
    stdin: { contents: `export { ${name} } from "${from}";`, resolveDir: ROOT },
    bundle: true,
    minify: true,
    format: "esm",
    metafile: true,
    write: false,
    platform,
    external,
  });
  const imports = Object.values(metafile.outputs)[0].imports.map(({ path }) => path);
  return { imports, kilobytes: gzipSync(outputFiles[0].contents).length / 1000 };
}

export async function bundleTable() {
  const rows = [];
  for (const name of ["checkMessages", "SafeChatDeepSeek", "runManual", "runGraph"]) {
    const [own, whole] = [await bundle(name), await bundle(name, { external: [] })];
    const hasLangGraph = own.imports.some((path) => path.includes("langgraph"));
    rows.push([`\`${name}\``, own.kilobytes.toFixed(1), whole.kilobytes.toFixed(1), hasLangGraph ? "yes" : "no"]);
  }
  const stock = await bundle("ChatDeepSeek", { from: "@langchain/deepseek", external: [] });
  rows.push(["stock `ChatDeepSeek`", "", stock.kilobytes.toFixed(1), "no"]);
  return markdownTable(["The only import", "Our code, KB", "With LangChain and zod, KB", "Holds LangGraph"], rows);
}
