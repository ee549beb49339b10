import { type BuildOptions, build, context } from "esbuild";
import { copyFileSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { ROOT } from "../course/read.ts";
import { licenceNotices } from "../scripts/licences.mjs";
import { readContent } from "./content.ts";

const SITE = join(ROOT, "site");

const FILES = ["index.html", "style.css", "app.js", "worker.js", "LICENSES.txt"];

const common = {
  absWorkingDir: ROOT,
  bundle: true,
  minify: true,
  metafile: true,
  charset: "utf8",
  target: "es2022",
  // Classic scripts, because a page that is opened from a disk may load no module.
  format: "iife",
  tsconfig: join(SITE, "tsconfig.json"),
  legalComments: "none",
  logLevel: "warning",
} satisfies BuildOptions;

export async function buildSite(outdir: string): Promise<{ gzipped: number }> {
  const content = await readContent();
  const [page, worker] = await Promise.all([
    build({
      ...common,
      entryPoints: { app: "site/src/main.tsx", style: "site/src/styles/index.css" },
      outdir,
      define: { CONTENT: JSON.stringify(content) },
    }),
    build({
      ...common,
      entryPoints: ["site/src/worker/main.ts"],
      keepNames: true,
      // LangChain's JSON Schema checker makes a URL from the location, and fails on a Blob's.
      define: { "self.location": "undefined" },
      write: false,
    }),
  ]);
  // Nor may such a page start a worker from a file. So the worker's code comes as a string, for a Blob.
  writeFileSync(join(outdir, "worker.js"), `self.WORKER_SOURCE=${JSON.stringify(worker.outputFiles[0]!.text)};\n`);
  copyFileSync(join(SITE, "index.html"), join(outdir, "index.html"));
  writeFileSync(join(outdir, "LICENSES.txt"), licenceNotices(ROOT, [page.metafile, worker.metafile]));

  const sizes = FILES.map((file) => gzipSync(readFileSync(join(outdir, file))).length);
  return { gzipped: sizes.reduce((sum, size) => sum + size) };
}

export async function serveSite(servedir: string, port: number | undefined): Promise<string> {
  const server = await (await context({})).serve({ servedir, host: "127.0.0.1", port });
  return `http://127.0.0.1:${server.port}/`;
}
