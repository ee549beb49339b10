// A whole lesson in the terminal: its cells become one module, which Node runs.
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline/promises";
import { pathToFileURL } from "node:url";
import { type Cell, IMPORT_CHECK, type Lesson, checkCall } from "../lesson.ts";
import { NOTEBOOKS } from "../read.ts";
import { asComment, commandFor, style, toPlain } from "./text.ts";
import { WORDS } from "./words.ts";

export const solved = (lesson: Lesson): Lesson => ({
  ...lesson,
  cells: lesson.cells.map((cell) => (cell.kind === "exercise" ? { ...cell, code: cell.solution } : cell)),
});

/** `before` gives the source to put before each cell. */
function toModule(lesson: Lesson, before: (cell: Cell, index: number) => string): string {
  const sourceOf = (cell: Cell) => {
    if (cell.kind === "prose") return "";
    if (cell.kind === "exercise") return `${cell.code}\n\n${checkCall(cell, lesson.language)}\n`;
    // A notebook shows a cell's last value by itself. Node has to be told.
    return `${cell.code.replace(/^((?:await )?show\w*\(.*\));$/m, "console.log($1);")}\n`;
  };
  return [IMPORT_CHECK, ...lesson.cells.map((cell, index) => before(cell, index) + sourceOf(cell))].join("\n");
}

async function waitForEnter(prompt: string): Promise<void> {
  if (!process.stdin.isTTY || !process.stdout.isTTY) return;
  const terminal = createInterface({ input: process.stdin, output: process.stdout });
  terminal.on("SIGINT", () => process.exit(130));
  await terminal.question(style("dim", prompt)).catch(() => process.exit(130));
  terminal.close();
}

/** Shows each cell, and then runs it. */
export async function walkThrough(lesson: Lesson, isSolved: boolean): Promise<void> {
  const words = WORDS[lesson.language];
  const shown = isSolved ? solved(lesson) : lesson;
  const beforeCell = async (index: number) => {
    const cell = shown.cells[index]!;
    if (!isSolved && shown.cells[index - 1]?.kind === "exercise") {
      console.log(`\n${words.toTry}${commandFor(lesson, "--watch")}`);
      console.log(`${words.toHint}${commandFor(lesson, "--hint")}\n${words.toSolve}${commandFor(lesson, "--solved")}`);
    }
    if (cell.kind === "prose") {
      return console.log(`\n${toPlain(cell.markdown).replace(/^#.*/gm, (heading) => style("bold", heading))}`);
    }
    console.log(`\n${style("cyan", cell.code.replace(/^/gm, "  │ "))}\n`);
    await waitForEnter(words.pressEnter);
  };
  Object.assign(globalThis, { beforeCell });

  const file = join(NOTEBOOKS, ".build", `${lesson.number}-${lesson.language}${isSolved ? "-solved" : ""}.ts`);
  const steps = toModule(shown, (_, index) => `await beforeCell(${index});\n`);
  mkdirSync(join(file, ".."), { recursive: true });
  writeFileSync(file, `declare const beforeCell: (index: number) => Promise<void>;\n${steps}`);
  await import(pathToFileURL(file).href);
}

/** Runs the learner's own copy of the whole lesson, or makes it the first time. */
export async function runMine(lesson: Lesson): Promise<void> {
  const name = `my-lesson-${lesson.number}.ts`;
  const file = join(NOTEBOOKS, name);
  if (existsSync(file)) return import(pathToFileURL(file).href);
  writeFileSync(
    file,
    toModule(lesson, (cell) => (cell.kind === "prose" ? `${asComment(cell.markdown)}\n` : "")),
  );
  console.log(WORDS[lesson.language].madeCopy(`notebooks/${name}`));
}
