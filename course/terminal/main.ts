import { InvalidArgumentError, Option, program } from "commander";
import { resolve } from "node:path";
import { LANGUAGES, type Language, languageOf, systemLocale } from "../language.ts";
import type { Lesson } from "../lesson.ts";
import { NOTEBOOKS, readLessons } from "../read.ts";
import { checkFiles, isStarted, makeFiles, showHints, watchFiles } from "./exercises.ts";
import { makeProject } from "./project.ts";
import { commandFor, describeError, style } from "./text.ts";
import { runMine, walkThrough } from "./walk.ts";
import { WORDS } from "./words.ts";

interface Options {
  lang: Language;
  solved?: true;
  mine?: true;
  exercise?: true;
  watch?: true;
  hint?: number;
  project?: string;
}

function toCount(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError("Give a number, such as 2.");
  return Number(text);
}

// A reader such as `head` has seen all that it wants.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") throw error;
  process.exit(0);
});

const { env } = process;
const locale = systemLocale(env);

program
  .name("npm run lesson --")
  .argument("[number]", "the lesson to run; with none, list them")
  .addOption(new Option("--lang <language>", "English or 中文").choices(LANGUAGES).default(languageOf(locale)))
  .option("--exercise", "check your exercise, notebooks/my-exercise-*.ts, which is made the first time")
  .option("--watch", "the same, again at each save")
  .addOption(new Option("--hint [count]", "show hints for the exercise").preset("1").argParser(toCount))
  .option("--solved", "with the solution in place of the exercise")
  .option("--mine", "run your own copy of the whole lesson, notebooks/my-lesson-N.ts, which is made the first time")
  .option("--project <folder>", "copy lesson 9's assistant into a new project")
  .parse();
const options = program.opts<Options>();
const words = WORDS[options.lang];
const lessons = readLessons(options.lang);

async function run(lesson: Lesson): Promise<void> {
  process.chdir(NOTEBOOKS);
  if (options.hint) return showHints(lesson, options.hint);
  if (options.watch) return (makeFiles(lesson), watchFiles(lesson));
  if (options.exercise) {
    const isNew = !isStarted(lesson);
    makeFiles(lesson);
    if (isNew) console.log(words.runAgain);
    // The learner's code may have left a timer or a server running.
    process.exit(!isNew && (await checkFiles(lesson)) ? 0 : 1);
  }
  if (options.mine) return runMine(lesson);

  const { openEndpoint } = await import("deepseek-tool-loop");
  const usesModel = lesson.cells.some((cell) => cell.kind === "run" && cell.code.includes("openEndpoint("));
  if (usesModel && !(await openEndpoint({ quiet: true })).live) console.log(style("dim", words.practice));
  await walkThrough(lesson, options.solved ?? false);
  const next = lessons[lesson.number];
  if (next) console.log(`\n${words.next}${commandFor(next)}`);
}

try {
  const [number] = program.args;
  const lesson = lessons.find((each) => each.number === Number(number));
  if (options.project) makeProject(resolve(env.INIT_CWD ?? ".", options.project), options.lang);
  else if (lesson) await run(lesson);
  else {
    console.log(`${lessons.map((each) => `${each.number}. ${each.title}`).join("\n")}\n\n${words.runOne}`);
    if (number !== undefined) program.error(`There is no lesson ${number}.`, { exitCode: 2 });
  }
} catch (error) {
  console.error(describeError(error, options.lang));
  process.exit(1);
}
