// A lesson's source is one Markdown file with both languages in it. docs/course.md describes the format.
import type { Language } from "./language.ts";

export interface Prose {
  kind: "prose";
  markdown: string;
}

/** Code to run. `node` marks code that needs a subprocess, which a browser does not have. */
export interface Code {
  kind: "run" | "node";
  /** A learner's saved work is filed under this name, so it must not change. */
  name: string;
  code: string;
}

/** Code that declares `name`, for the check of that name. */
export interface Exercise {
  kind: "exercise";
  name: string;
  code: string;
  /** The prose just before it. */
  task: string;
  hints: string[];
  solution: string;
}

export type Cell = Prose | Code | Exercise;

export interface Lesson {
  number: number;
  /** The file's name, without its ending. */
  slug: string;
  language: Language;
  title: string;
  cells: Cell[];
}

const MARK =
  /^<!-- (en|zh)( hint)? -->$|^```ts (run|node|exercise|solution|show)(?: (?!from )(\w+))?(?: from (\S+))?\n([^]*?)^```$/gm;

/** A comment is written as `// English // 中文`, and a string as `"English | 中文"`. */
const localize = (code: string, language: Language) =>
  code
    .replace(/(?<=^|\s)\/\/ (.+?) \/\/ (.+)$/gm, language === "en" ? "// $1" : "// $2")
    .replace(/"([^"\n]+) \| ([^"\n]*\p{Script=Han}[^"\n]*)"/gu, language === "en" ? '"$1"' : '"$2"')
    .trimEnd();

/** `quote` gives the text of a file that the lesson shows. */
export function parseLesson(slug: string, source: string, language: Language, quote: (path: string) => string): Lesson {
  const cells: Cell[] = [];
  const addProse = (markdown: string) => {
    const last = cells.at(-1);
    if (last?.kind === "prose") last.markdown += `\n\n${markdown}`;
    else cells.push({ kind: "prose", markdown });
  };
  const lastExercise = () => {
    const last = cells.at(-1);
    if (last?.kind !== "exercise") throw new Error(`${slug}: a hint or a solution must follow its exercise.`);
    return last;
  };

  const marks = [...source.matchAll(MARK)];
  marks.forEach(({ 0: mark, 1: spoken, 2: isHint, 3: kind, 4: name = "", 5: path, 6: body = "", index }, at) => {
    const text = source.slice(index + mark.length, marks[at + 1]?.index).trim();
    const code = path ? quote(path) : localize(body, language);
    if (kind && text) throw new Error(`${slug}: this text has no <!-- en --> or <!-- zh -->: ${text.slice(0, 40)}`);

    if (spoken === language && isHint) lastExercise().hints.push(text);
    else if (spoken === language) addProse(text);
    else if (kind === "show") addProse(`\`\`\`ts\n${code}\n\`\`\``);
    else if (kind === "run" || kind === "node") cells.push({ kind, name, code });
    else if (kind === "solution") lastExercise().solution = code;
    else if (kind === "exercise") {
      const task = (cells.at(-1) as Prose).markdown
        .split(/^## .*/m)
        .at(-1)!
        .trim();
      cells.push({ kind, name, code, task, hints: [], solution: "" });
    }
  });
  const title = /^# \d+\. (.*)/.exec((cells[0] as Prose).markdown)![1]!;
  return { number: Number.parseInt(slug), slug, language, title, cells };
}

export const exercisesOf = ({ cells }: Lesson) => cells.filter((cell) => cell.kind === "exercise");

/** The first cell holds all of a lesson's imports. An exercise needs nothing else. */
export const importsOf = ({ cells }: Lesson) =>
  (cells.find((cell) => cell.kind === "run") as Code).code.match(/^import [^]*?;$/gm)!.join("\n");

/** For the notebooks and the terminal, where a check is code like any other. */
export const IMPORT_CHECK = 'import { check } from "#course/check";';
export const checkCall = ({ name }: Exercise, language: Language) => `await check({ ${name} }, "${language}");`;
