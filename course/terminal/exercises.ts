// Each exercise as a file of the learner's own, which Git ignores.
import { type ChildProcess, spawn } from "node:child_process";
import { existsSync, watchFile, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { type Exercise, type Lesson, exercisesOf, importsOf } from "../lesson.ts";
import { NOTEBOOKS, ROOT } from "../read.ts";
import { asComment, commandFor, describeError, placeOf, style, toPlain } from "./text.ts";
import { WORDS } from "./words.ts";

const WATCHED_RUN_MS = 45_000;

const nameOf = (lesson: Lesson, { name }: Exercise) => `my-exercise-${lesson.number}-${name}.ts`;
const pathOf = (lesson: Lesson, exercise: Exercise) => join(NOTEBOOKS, nameOf(lesson, exercise));
export const isStarted = (lesson: Lesson) => exercisesOf(lesson).some((each) => existsSync(pathOf(lesson, each)));

/** Makes the files that are missing, and says whether there were any. */
export function makeFiles(lesson: Lesson): boolean {
  const missing = exercisesOf(lesson).filter((exercise) => !existsSync(pathOf(lesson, exercise)));
  for (const exercise of missing) {
    const { task, code, name } = exercise;
    const source = `${asComment(task)}\n\n${importsOf(lesson)}\n\n${code}\n\nexport { ${name} };\n`;
    writeFileSync(pathOf(lesson, exercise), source, { flag: "wx" });
    console.log(WORDS[lesson.language].made(`notebooks/${nameOf(lesson, exercise)}`));
  }
  return missing.length > 0;
}

async function verdictOn(lesson: Lesson, exercise: Exercise): Promise<{ passed: boolean; line: string }> {
  const words = WORDS[lesson.language];
  const { judge } = await import("../judge.ts");
  try {
    const answers = (await import(pathToFileURL(pathOf(lesson, exercise)).href)) as Record<string, unknown>;
    if (!(exercise.name in answers)) return { passed: false, line: words.notExported(exercise.name) };
    const { passed, says, thrown } = await judge(exercise.name, answers[exercise.name]);
    return { passed, line: says[lesson.language].replace(/$/m, placeOf(thrown)) };
  } catch (error) {
    return { passed: false, line: words.cannotLoad + describeError(error, lesson.language) };
  }
}

export async function checkFiles(lesson: Lesson): Promise<boolean> {
  let allPassed = true;
  for (const exercise of exercisesOf(lesson)) {
    console.log(style("bold", `notebooks/${nameOf(lesson, exercise)}`));
    const { passed, line } = await verdictOn(lesson, exercise);
    console.log(style(passed ? "green" : "yellow", line));
    allPassed &&= passed;
  }
  if (!allPassed) console.log(WORDS[lesson.language].toHint + commandFor(lesson, "--hint"));
  return allPassed;
}

/** Checks at each save, in a new process, so that an endless loop can be ended. */
export function watchFiles(lesson: Lesson): void {
  const words = WORDS[lesson.language];
  const args = [join(ROOT, "scripts/lesson.mjs"), String(lesson.number), "--lang", lesson.language, "--exercise"];
  let running: ChildProcess | undefined;
  const checkAgain = () => {
    if (running) console.clear();
    running?.kill("SIGKILL");
    const child = spawn(process.execPath, args, { stdio: ["ignore", "inherit", "inherit"], timeout: WATCHED_RUN_MS });
    running = child.on("exit", (_, signal) => {
      if (running !== child) return;
      if (signal) console.log(words.tooLong);
      console.log(`\n${style("dim", words.watching)}`);
    });
  };
  for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => (running?.kill("SIGKILL"), process.exit(130)));
  // Polling sees a save however the editor makes it, and on a shared folder too.
  for (const exercise of exercisesOf(lesson)) {
    watchFile(pathOf(lesson, exercise), { interval: 200 }, ({ nlink }) => nlink > 0 && checkAgain());
  }
  checkAgain();
}

/** Shows the first `count` hints of each exercise, and how to get more. */
export function showHints(lesson: Lesson, count: number): void {
  const words = WORDS[lesson.language];
  const exercises = exercisesOf(lesson);
  for (const { name, hints } of exercises) {
    hints
      .slice(0, count)
      .forEach((hint, at) => console.log(`${style("bold", `${name}: ${words.hint} ${at + 1}`)}\n${toPlain(hint)}\n`));
  }
  const hasMore = exercises.some(({ hints }) => hints.length > count);
  console.log(
    hasMore ? words.toHint + commandFor(lesson, `--hint ${count + 1}`) : words.toSolve + commandFor(lesson, "--solved"),
  );
}
