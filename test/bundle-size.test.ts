import { build } from "esbuild";
import { gzipSync } from "node:zlib";
import { ROOT } from "./processes.js";

/** A minified bundle of one import from dist/, with LangChain and zod left out. */
async function bundle(name, platform) {
  const { outputFiles, metafile } = await build({
    stdin: { contents: `export { ${name} } from "./dist/esm/index.js";`, resolveDir: ROOT },
    external: ["@langchain/*", "zod"],
    bundle: true,
    minify: true,
    format: "esm",
    platform,
    metafile: true,
    write: false,
  });
  const imports = Object.values(metafile.outputs)[0].imports.map(({ path }) => path);
  return { imports, kilobytes: gzipSync(outputFiles[0].contents).length / 1000 };
}

describe.each(["browser", "node"])("a bundle for %s", (platform) => {
  test("of SafeChatDeepSeek adds at most 30 KB gzipped to LangChain, and no LangGraph", async () => {
    const { imports, kilobytes } = await bundle("SafeChatDeepSeek", platform);
    expect(kilobytes).toBeLessThanOrEqual(30);
    expect(imports.filter((path) => /langgraph|^zod|core\/tools/.test(path))).toEqual([]);
  });

  test("of checkMessages is at most 30 KB gzipped, and needs no other package", async () => {
    const { imports, kilobytes } = await bundle("checkMessages", platform);
    expect(kilobytes).toBeLessThanOrEqual(30);
    expect(imports).toEqual([]);
  });
});
