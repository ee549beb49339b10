import { existsSync, readFileSync, readdirSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import config from "../jest.config.js";
import { EXAMPLES, FOLDER, PAGES, expectToPrintAsSaid } from "./examples.js";
import { node } from "./processes.js";

const read = (file) => readFileSync(file, "utf8");
const ofKind = (wanted) => EXAMPLES.filter(({ kind }) => kind === wanted);

test.each(ofKind("plain"))("$file prints what it says", (example) => expectToPrintAsSaid(example));

test.each(ofKind("jest"))("$file passes in Jest", async ({ file }) => {
  const settings = {
    transform: config.projects[0].transform,
    roots: [FOLDER],
    testRegex: file,
    setupFilesAfterEnv: ["deepseek-tool-loop/jest"],
  };
  const { stderr } = await node(["node_modules/jest/bin/jest.js", "--ci", "--config", JSON.stringify(settings)]);
  expect(stderr).toMatch(/Snapshots: +1 passed/);
});

test("the examples type-check", async () => {
  const flags = ["--ignoreConfig", "--noEmit", "--strict", "--skipLibCheck", "--module", "nodenext", "--types", "node"];
  expect((await node(["node_modules/typescript/bin/tsc", ...flags, ...EXAMPLES.map(({ file }) => file)])).stdout).toBe(
    "",
  );
});

test("the table of scenarios is fresh", async () => {
  expect(await node(["scripts/update-docs.mjs", "--check"])).toMatchObject({ code: 0 });
});

test("the architecture page lists as many private APIs as upstream.ts has", () => {
  const [, total, table] = /We rely on (\d+) things([^]*?)\n## /.exec(read("docs/architecture.md"));
  const counts = [table.match(/^\|/gm).length - 2, read("src/upstream.ts").match(/^\/\/ \d+\. /gm).length];
  expect(counts).toEqual([Number(total), Number(total)]);
});

test("every error code is explained", () => {
  const codes = read("src/errors.ts").match(/(?<=\| ")\w+/g);
  expect(codes.toSorted()).toEqual(
    read("docs/errors.md")
      .split("## ")[1]
      .match(/(?<=^\| `)\w+/gm)
      .toSorted(),
  );
});

test.each(PAGES)("the links of %s lead somewhere", (page) => {
  const anchors = (file) =>
    read(file)
      .match(/(?<=^#+ ).*/gm)
      .map((title) =>
        title
          .toLowerCase()
          .replaceAll(" ", "-")
          .replace(/[^\p{L}\p{N}_-]/gu, ""),
      );
  const broken = [...read(page).matchAll(/\]\((?!http)([^)#]*)#?([^)]*)\)/g)].filter(([, path, anchor]) => {
    const file = path ? join(dirname(page), path) : page;
    return !existsSync(file) || (anchor && !anchors(file).includes(anchor));
  });
  expect(broken.map(([link]) => link)).toEqual([]);
});

test("imports point down the architecture page's list", () => {
  const order = read("docs/architecture.md")
    .split("## ")[1]
    .match(/(?<=^\| )`.*?\|/gm);
  const rank = (path) => order.findIndex((row) => row.includes(`\`${/\w+/.exec(path)[0]}`));
  const files = readdirSync("src", { recursive: true }).filter((file) => file.endsWith(".ts"));
  const upward = files.flatMap((file) =>
    [...read(`src/${file}`).matchAll(/^import (?!type )[^;]*"(\.\.?\/.*\.js)"/gm)]
      .map(([, path]) => relative("src", join("src", dirname(file), path)))
      .filter((target) => rank(target) < rank(file))
      .map((target) => `${file} imports ${target}`),
  );
  expect(upward).toEqual([]);
});
