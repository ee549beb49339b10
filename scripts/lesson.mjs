// npm run lesson -- 3: a lesson in the terminal, with Node alone.
import { program } from "commander";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { createInterface } from "node:readline/promises";
import { pathToFileURL } from "node:url";
import { styleText } from "node:util";
import { register } from "tsx/esm/api";
import wrapAnsi from "wrap-ansi";
import { FOLDER, LESSONS, SOLUTION, solved, toModule } from "./lessons.mjs";

const { stdin, stdout, env } = process;
const style = (format, text) => (stdout.isTTY && !env.NO_COLOR ? styleText(format, text) : text);

program
  .name("npm run lesson --")
  .argument("[number]", "the lesson to run; with none, list them")
  .option("--solved", "with the solution in place of the exercise")
  .option("--mine", "run your own copy, notebooks/my-lesson-N.ts, which is made the first time")
  .parse();
const options = program.opts();
const found = LESSONS.find(({ number }) => number === Number(program.args[0]));

if (!found) {
  for (const { title } of LESSONS) console.log(title);
  console.log("\nRun one with: npm run lesson -- 1");
  if (program.args.length > 0) program.error(`There is no lesson ${program.args[0]}.`, { exitCode: 2 });
  process.exit();
}

const lesson = options.solved ? solved(found) : found;

/** Markdown without the marks and links that mean nothing in a terminal. */
function toPlain(markdown) {
  const run = `npm run lesson -- ${lesson.number}`;
  return markdown
    .replace(SOLUTION, options.solved ? "" : `To try it: ${run} --mine\nTo see the solution: ${run} --solved`)
    .replace(/```text\n([^]*?)\n```/g, (_, picture) => picture.replace(/^/gm, "    "))
    .replace(/\[((\d)\. .*)\]\(.*\)/, "$1: npm run lesson -- $2")
    .replace(/\[(.*?)\]\(\.\.\/(.*?)\)/g, "$1 ($2)")
    .replaceAll("**", "");
}

function showProse(markdown) {
  const lines = toPlain(markdown).split("\n");
  const styled = lines.map((line) => (line.startsWith("#") ? style("bold", line) : line));
  console.log(
    `\n${styled.map((line) => (/^[| ]/.test(line) ? line : wrapAnsi(line, Math.min(stdout.columns || 100, 100)))).join("\n")}`,
  );
}

globalThis.beforeCell = async (index) => {
  const { isCode, text } = lesson.cells[index];
  if (!isCode) return showProse(text);
  console.log(`\n${style("cyan", text.replace(/^/gm, "  │ "))}\n`);
  if (!stdin.isTTY || !stdout.isTTY) return;
  const terminal = createInterface({ input: stdin, output: stdout });
  terminal.on("SIGINT", () => process.exit(130));
  await terminal.question(style("dim", "Press Enter to run it. ")).catch(() => process.exit(130));
  terminal.close();
};

process.chdir(FOLDER);
let file = `my-lesson-${lesson.number}.ts`;
if (!options.mine) {
  mkdirSync(".build", { recursive: true });
  file = `.build/${lesson.number}${options.solved ? "-solved" : ""}.ts`;
  const steps = toModule(lesson, (_, index) => `await beforeCell(${index});\n`);
  writeFileSync(file, `declare const beforeCell: (index: number) => Promise<void>;\n${steps}`);
} else if (!existsSync(file)) {
  const asComment = ({ isCode, text }) => (isCode ? "" : `${wrapAnsi(toPlain(text), 100).replace(/^/gm, "// ")}\n`);
  writeFileSync(file, toModule(lesson, asComment));
  console.log(`Made notebooks/${file}. Edit the code under "Exercise", near its end, and run this command again.`);
  process.exit();
}
register();
await import(pathToFileURL(resolve(file)).href);
