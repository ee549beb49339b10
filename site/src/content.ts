import type { Words } from "../../course/language.ts";

export interface RunCell {
  kind: "run";
  name: string;
  code: string;
}

export interface ExerciseCell {
  kind: "exercise";
  name: string;
  code: string;
  /** As HTML. */
  hints: string[];
  solution: string;
  solutionHtml: string;
}

export type PageCell =
  | { kind: "prose"; html: string }
  | { kind: "node"; name: string; html: string; output: string }
  | RunCell
  | ExerciseCell;

export interface PageLesson {
  number: number;
  title: string;
  cells: PageCell[];
}

export interface Content {
  lessons: Words<PageLesson[]>;
  loops: { manual: string; graph: string };
  scenarios: { name: string; title: Words; question: string; inChinese: string | undefined }[];
}

/** Written in by the build, from course/lessons/. */
declare const CONTENT: Content;

export const content = CONTENT;
