// A recorded run, and the steps in which two of them are shown together.
import type { Difference, Ending, FakeRequest, ToolRun } from "deepseek-tool-loop/testing";
import type { Drawable } from "../../../src/display/diagram.js";
import type { MessageView } from "../../../src/display/view.js";

export const SIDES = ["manual", "graph"] as const;
export type SideName = (typeof SIDES)[number];

/** The function that each side's code declares. */
export const FUNCTIONS = { manual: "plainLoop", graph: "plainGraph" };

type LoopEvent = "test" | "returns";
/** A `move` follows no edge that the code was seen to declare. An `idle` node changed no message. */
type GraphEvent = "edge" | "branch" | "move" | "idle";

/** One thing that happened, and how the run stood after it. A caption says nothing that is not in here. */
export interface Frame {
  kind:
    | "start"
    | "request"
    | "reply"
    | "append"
    | "change"
    | "call"
    | "returned"
    | "threw"
    | "end"
    | LoopEvent
    | GraphEvent;
  /** How many requests have been sent. */
  round: number;
  /** The name under which the program holds `messages`. */
  array: string;
  messages: MessageView[];
  /** The index of the first message that this frame added or changed. */
  newFrom?: number;
  added?: "reply" | "results" | "others";
  byReducer?: boolean;
  /** `isWhole` says that the request holds the array, and nothing else. */
  sent?: { count: number; isWhole: boolean; hasTools: boolean };
  status?: number;
  /** How many calls the server's latest reply has, if there is one. */
  replyCalls?: number | undefined;
  /** The name that a conditional edge returned, if no node has it. */
  unknownTarget?: string | undefined;
  test?: { text: string; isTrue: boolean };
  /** For a frame about a tool. */
  call?: string;
  callId?: string | undefined;
  line?: number | undefined;
  node?: string | undefined;
  edge?: { source: string; target: string };
}

export interface Exchange {
  request: FakeRequest;
  messages: MessageView[];
  status?: number;
  reply?: unknown;
}

export interface Trace {
  frames: Frame[];
  exchanges: Exchange[];
  ending: Ending;
  toolRuns: ToolRun[];
  /** What the stepper could not follow. */
  lost?: "array" | "together" | "steps" | undefined;
  graph?: { nodes: string[]; edges: Drawable["edges"] } | undefined;
}

export type Recorded = Record<SideName, Trace> & { difference: Difference | null };

/** For each side, its frame. A side that has nothing to do in this step stays where it was. */
export type Step = Record<SideName, { frame: Frame; waits: boolean }>;

/** Both sides send each request in the same step. Between requests, each goes at its own pace. */
export function toSteps(recorded: Recorded): Step[] {
  const steps: Step[] = [];
  const lastRound = Math.max(...SIDES.map((side) => recorded[side].frames.at(-1)!.round));
  for (let round = 0; round <= lastRound; round++) {
    const framesOf = (side: SideName) => recorded[side].frames.filter((frame) => frame.round === round);
    const frames = { manual: framesOf("manual"), graph: framesOf("graph") };
    for (let index = 0; index < Math.max(frames.manual.length, frames.graph.length); index++) {
      const place = (side: SideName) => {
        const frame = frames[side][index];
        return { frame: frame ?? steps.at(-1)![side].frame, waits: !frame };
      };
      steps.push({ manual: place("manual"), graph: place("graph") });
    }
  }
  return steps;
}
