// What the page and its worker say to each other.
import type { Difference, Ending, FakeRequest, ScriptedReply } from "deepseek-tool-loop/testing";
import type { Words } from "../../course/language.ts";
import type { MessageView } from "../../src/display/view.js";
import type { Recorded, SideName } from "./stepper/frames.ts";

/** Cells joined into one script, whose lines are those of the cells. */
export interface Program {
  /** Its name in a stack trace. */
  file: string;
  source: string;
  cells: { name: string; firstLine: number }[];
}

export interface Place {
  cell: string;
  line: number;
}

export interface Failure {
  message: string;
  place?: Place | undefined;
}

interface Shown {
  messages: MessageView[];
  ending: Ending;
}

export type Output =
  | { type: "text"; text: string }
  | { type: "conversation"; messages: MessageView[] }
  | { type: "comparison"; sides: Record<SideName, Shown>; difference: Difference | null }
  | { type: "image"; svg: string; alt: string }
  | { type: "cut" };

export type Job =
  | { type: "run"; program: Program; model: "practice" | "learner" }
  | { type: "check"; program: Program; exercise: string }
  | { type: "record"; manual: Program; graph: Program; scenario: string; question: string | undefined };

export interface Outcome {
  failure?: Failure | undefined;
  verdict?: { passed: boolean; says: Words; place?: Place | undefined } | undefined;
  recorded?: Recorded;
}

export type ToWorker = Job | { type: "reply"; reply: ScriptedReply };

export type FromWorker =
  | { type: "output"; output: Output }
  | { type: "ask"; request: FakeRequest; messages: MessageView[] }
  | { type: "late failure"; failure: Failure }
  | { type: "done"; outcome: Outcome };
