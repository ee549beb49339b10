// A lesson's notebook is its only source. This reads one as a program for Node.
import { readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const FOLDER = fileURLToPath(new URL("../notebooks", import.meta.url));

export const LESSONS = readdirSync(FOLDER)
  .filter((file) => /^\d\d-.*\.ipynb$/.test(file))
  .toSorted()
  .map((file) => {
    const notebook = JSON.parse(readFileSync(join(FOLDER, file), "utf8"));
    const cells = notebook.cells.map(({ cell_type: type, source, metadata }) => ({
      isCode: type === "code",
      isExercise: metadata.tags?.includes("exercise") ?? false,
      text: [source].flat().join(""),
    }));
    return { number: Number.parseInt(file), file, title: /^# (.*)/.exec(cells[0].text)[1], notebook, cells };
  });

export const SOLUTION = /<details>[^]*?```ts\n([^]*?)\n```[^]*?<\/details>/;

/** The lesson with its solution in place of its exercise. */
export function solved(lesson) {
  const solution = lesson.cells.map(({ text }) => SOLUTION.exec(text)?.[1]).find(Boolean);
  return { ...lesson, cells: lesson.cells.map((cell) => (cell.isExercise ? { ...cell, text: solution } : cell)) };
}

/** The cells as one module. `before` gives the source to put before each. */
export function toModule({ cells }, before) {
  // A notebook shows a cell's last value by itself. Node has to be told.
  const printing = (code) => code.replace(/^((?:await )?show\w*\(.*\));$/m, "console.log($1);");
  return cells.map((cell, index) => before(cell, index) + (cell.isCode ? `${printing(cell.text)}\n` : "")).join("\n");
}
