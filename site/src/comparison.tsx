import type { ComponentChildren } from "preact";
import { Conversation } from "./conversation.tsx";
import type { Output } from "./protocol.ts";
import { SIDES } from "./stepper/frames.ts";
import { type Parting, asParting, partingOfMessages } from "./stepper/partings.ts";
import { useStepperWords } from "./stepper/words.ts";

/** A place where two runs differ, with the value on each side. */
export function PartingNote(props: { parting: Parting; isFirst: boolean; children?: ComponentChildren }) {
  const words = useStepperWords();
  const { parting, isFirst, children } = props;
  return (
    <div class="difference">
      <b>{(isFirst ? words.firstDifference : words.laterDifference) + words.differsIn[parting.in](parting.index)}</b>
      {children}
      <dl>
        {SIDES.flatMap((side) => [
          <dt key={side}>{words.sides[side]}</dt>,
          <dd key={`${side} value`}>{parting.values[side]}</dd>,
        ])}
      </dl>
    </div>
  );
}

export function Comparison({ sides, difference }: Extract<Output, { type: "comparison" }>) {
  const words = useStepperWords();
  const lists = { manual: sides.manual.messages, graph: sides.graph.messages };
  const inWords = difference?.in === "messages" ? partingOfMessages(lists, words) : undefined;
  const parting = difference && (inWords?.index === difference.index && inWords ? inWords : asParting(difference));
  return (
    <div class="comparison">
      {parting ? <PartingNote parting={parting} isFirst /> : <p class="difference same">{words.same}</p>}
      {SIDES.map((side) => {
        const { messages, ending } = sides[side];
        return (
          <section key={side}>
            <h3>{words.sides[side]}</h3>
            <Conversation messages={messages} differs={parting?.in === "messages" ? parting.index : undefined} />
            {ending.type !== "answer" && <p class="ending">{words.endings[ending.type](ending.text)}</p>}
          </section>
        );
      })}
    </div>
  );
}
