// A recorded run, and the steps in which two of them are shown together.
import type { Difference, Ending, FakeRequest } from "deepseek-tool-loop/testing";
import type { Drawable } from "../../../src/display/diagram.js";
import type { MessageView } from "../../../src/display/view.js";

export const SIDES = ["manual", "graph"] as const;
export type SideName = (typeof SIDES)[number];

/** One thing that happened, and how the run stood after it. */
export interface Frame {
  kind: "start" | "request" | "reply" | "append" | "decide" | "again" | "call" | "returned" | "threw" | "end";
  /** How many requests have been sent. */
  round: number;
  messages: MessageView[];
  /** The index of the first message that this frame added. */
  newFrom?: number;
  /** The call, for a frame about a tool. */
  call?: string;
  line?: number | undefined;
  node?: string | undefined;
  edge?: { source: string; target: string };
}

export interface Exchange {
  request: FakeRequest;
  status?: number;
  reply?: unknown;
}

export interface Trace {
  frames: Frame[];
  exchanges: Exchange[];
  ending: Ending;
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

/** The first step at which the difference can be seen. */
export function stepOfDifference(steps: Step[], difference: Difference | null): number | undefined {
  if (!difference) return undefined;
  const { index = 0 } = difference;
  const bothHave = (test: (frame: Frame) => boolean) => (step: Step) =>
    SIDES.every((side) => step[side].frame.kind === "end" || test(step[side].frame));
  const shows = {
    messages: bothHave((frame) => frame.messages.length > index),
    requests: bothHave((frame) => frame.round > index),
    tools: ({ manual, graph }: Step) =>
      (manual.frame.call ?? graph.frame.call) !== undefined &&
      (manual.frame.kind !== graph.frame.kind || manual.frame.call !== graph.frame.call),
    ending: bothHave(() => false),
  }[difference.in];
  const found = steps.findIndex(shows);
  return found < 0 ? steps.length - 1 : found;
}
