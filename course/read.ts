import { readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import type { Language } from "./language.ts";
import { type Lesson, parseLesson } from "./lesson.ts";

export const ROOT = fileURLToPath(new URL("..", import.meta.url));
export const NOTEBOOKS = join(ROOT, "notebooks");
const SOURCES = join(ROOT, "course/lessons");

const readText = (path: string) => readFileSync(path, "utf8").replaceAll("\r\n", "\n");

/** One of the project's files, without its imports, its exports and its comments, which are in one language. */
export const quote = (path: string) =>
  readText(join(ROOT, path))
    .replace(/^import [^]*?;\n|^export |^ *\/\*\*[^]*?\*\/\n|^ *\/\/ .*\n| \/\/ .*/gm, "")
    .trim();

export const readLessons = (language: Language): Lesson[] =>
  readdirSync(SOURCES)
    .filter((file) => file.endsWith(".md"))
    .toSorted()
    .map((file) => parseLesson(file.slice(0, -3), readText(join(SOURCES, file)), language, quote));
