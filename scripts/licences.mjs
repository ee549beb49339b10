import { readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";

/** The licence of each package that went into these esbuild bundles, which were built in `root`. */
export function licenceNotices(root, metafiles) {
  const inputs = metafiles.flatMap((metafile) => Object.keys(metafile.inputs));
  const bundled = inputs.map((file) => /^(?!\(disabled\)).*node_modules\/(@[^/]+\/)?[^/]+/.exec(file)?.[0]);
  const notices = [...new Set(bundled.filter(Boolean))]
    .toSorted((a, b) => a.localeCompare(b))
    .map((folder) => {
      const read = (file) => readFileSync(join(root, folder, file), "utf8");
      const { name, version, license } = JSON.parse(read("package.json"));
      const files = readdirSync(join(root, folder)).filter((file) => /^(licen[sc]e|notice)/i.test(file));
      return [`${name} ${version} (${license})`, ...files.map(read)].join("\n\n");
    });
  return notices.join("\n\n----------\n\n");
}
