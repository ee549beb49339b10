import { mkdirSync, readFileSync, readdirSync, writeFileSync } from "node:fs";
import { basename } from "node:path";
import { serve } from "./helpers.js";
import { TSX, node } from "./processes.js";

export const PAGES = [
  "README.md",
  "README.zh-CN.md",
  ...readdirSync("docs")
    .filter((file) => file.endsWith(".md"))
    .map((file) => `docs/${file}`),
];

// Inside the package, so that they can import it by name.
export const FOLDER = "test/.build";
mkdirSync(FOLDER, { recursive: true });

function programsOf(page) {
  const text = readFileSync(page, "utf8");
  const blocks = [...text.matchAll(/^```ts\n([^]*?)^```/gm)].map(([, code]) => code);
  if (!text.includes("<!-- one program -->")) return blocks;
  return [blocks.join("\n"), blocks.join("\n").replaceAll("runManual", "runGraph")];
}

/** Every TypeScript block of the docs, as a file. A page that is one program is run on both loops. */
export const EXAMPLES = PAGES.flatMap((page) =>
  programsOf(page).map((code, index) => {
    const file = `${FOLDER}/${basename(page, ".md")}-${index + 1}.ts`;
    writeFileSync(file, code);
    return {
      file,
      code,
      kind: code.includes("@jest/globals") ? "jest" : code.includes("POSTGRES_URL") ? "postgres" : "plain",
    };
  }),
);

/** An example prints what its `// →` comments say. */
export async function expectToPrintAsSaid({ file, code }) {
  const { fake } = await serve();
  const said = [...code.matchAll(/\/\/ → (.*\n)/g)].map(([, line]) => line).join("");
  expect(await node([TSX, file], { env: { DEEPSEEK_BASE_URL: fake.url } })).toMatchObject({ code: 0, stdout: said });
}
