// Where two runs part, from what the stepper shows of them, and the value on each side in words.
import type { Difference } from "deepseek-tool-loop/testing";
import type { MessageView } from "../../../src/display/view.js";
import { type Recorded, SIDES, type SideName, type Step } from "./frames.ts";
import type { StepperWords } from "./words.ts";

type Both<T> = Record<SideName, T>;

export interface Parting {
  in: Difference["in"];
  /** Of the message, or of the request. */
  index: number;
  values: Both<string>;
}

const both = <T>(of: (side: SideName) => T): Both<T> => ({ manual: of("manual"), graph: of("graph") });

/** Each is one thing about a message, in words. Ids are left out, as two servers make them. */
const aspectsOf = (view: MessageView | undefined, words: StepperWords): string[] => {
  if (!view) return [words.noMessage];
  const { role, text, calls, result, reasoning } = view;
  const said = [...(text || calls.length === 0 ? [JSON.stringify(text)] : []), ...calls.map(({ code }) => code)];
  return [
    `${role}: ${said.join(", ")}`,
    result ? words.resultOf(result.call && `${result.label} ${result.call.code}`) : "",
    words.errorMark(result?.failed ?? false),
    words.reasoning(reasoning),
  ];
};

export function partingOfMessages(lists: Both<MessageView[]>, words: StepperWords): Parting | undefined {
  for (let index = 0; index < Math.max(lists.manual.length, lists.graph.length); index++) {
    const aspects = both((side) => aspectsOf(lists[side][index], words));
    const at = aspects.manual.findIndex((aspect, place) => aspect !== aspects.graph[place]);
    if (at >= 0) return { in: "messages", index, values: both((side) => aspects[side][at]!) };
  }
  return undefined;
}

/** For a difference that only compareLoops can see, in its own words. */
export const asParting = (difference: Difference): Parting => ({
  in: difference.in,
  index: difference.index ?? 0,
  values: both((side) => difference[side]),
});

type Placed = Parting & { step: number };

function inMessages(recorded: Recorded, steps: Step[], words: StepperWords): Placed | undefined {
  const last = both((side) => recorded[side].frames.at(-1)!.messages);
  const parting = partingOfMessages(last, words);
  if (!parting) return undefined;
  const shown = (messages: MessageView[]) => aspectsOf(messages[parting.index], words).join();
  const isSettled = ({ frame }: Step[SideName], side: SideName) =>
    shown(frame.messages) === shown(last[side]) && (frame.messages.length > parting.index || frame.kind === "end");
  return { ...parting, step: steps.findLastIndex((step) => !SIDES.every((side) => isSettled(step[side], side))) + 1 };
}

function inRequests(recorded: Recorded, steps: Step[], words: StepperWords): Placed | undefined {
  for (let index = 0; SIDES.every((side) => recorded[side].exchanges[index]); index++) {
    const sent = both((side) => recorded[side].exchanges[index]!);
    const offered = both((side) => {
      const tools = (sent[side].request.tools ?? []) as { function?: { name: string } }[];
      return words.offers(tools.map((tool) => tool.function?.name).join(", "));
    });
    const parting = partingOfMessages(
      both((side) => sent[side].messages),
      words,
    );
    const values = parting ? both((side) => words.sentAt(parting.index, parting.values[side])) : offered;
    const step = steps.findIndex(({ manual }) => manual.frame.round > index);
    if (values.manual !== values.graph) return { in: "requests", index, values, step };
  }
  return undefined;
}

function inTools(recorded: Recorded, steps: Step[], words: StepperWords): Placed | undefined {
  const index = recorded.manual.toolRuns.findIndex(({ name, together }, at) => {
    const twin = recorded.graph.toolRuns[at];
    return twin?.name === name && twin.together !== together;
  });
  if (index < 0) return undefined;
  const runs = both((side) => recorded[side].toolRuns[index]!);
  const early = runs.manual.together ? "manual" : "graph";
  const step = steps.findIndex(({ [early]: { frame } }) => frame.kind === "call" && frame.callId === runs[early].id);
  if (step < 0) return undefined;
  return {
    in: "tools",
    index,
    step,
    values: both((side) => words.timing(steps[step]![early].frame.call!, side === early)),
  };
}

/** The first parting. If that is not in the messages and they part later, that one too. */
export function findPartings(recorded: Recorded, steps: Step[], words: StepperWords): Placed[] {
  const found = [inMessages, inRequests, inTools].flatMap((find) => find(recorded, steps, words) ?? []);
  const inOrder = found.toSorted((a, b) => a.step - b.step);
  if (found.length > 0) return inOrder.filter((parting, at) => at === 0 || parting.in === "messages");
  const { difference } = recorded;
  if (!difference) return [];
  const endings = both((side) => words.endings[recorded[side].ending.type](recorded[side].ending.text));
  const isEnding = difference.in === "ending" && endings.manual !== endings.graph;
  return [{ ...asParting(difference), ...(isEnding && { values: endings }), step: steps.length - 1 }];
}
