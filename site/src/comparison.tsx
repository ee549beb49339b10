import type { Difference } from "deepseek-tool-loop/testing";
import type { ComponentChildren } from "preact";
import { Conversation } from "./conversation.tsx";
import type { Output } from "./protocol.ts";
import { SIDES } from "./stepper/frames.ts";
import { useStepperWords } from "./stepper/words.ts";

export const differingMessage = (difference: Difference | null) =>
  difference?.in === "messages" ? difference.index : undefined;

/** Says where two runs first differ, or that they do not. */
export function DifferenceNote({
  difference,
  children,
}: {
  difference: Difference | null;
  children?: ComponentChildren;
}) {
  const words = useStepperWords();
  if (!difference) return <p class="difference same">{words.same}</p>;
  // A message is marked where it stands, and the stepper's captions tell how the tools ran.
  const isShownBelow = difference.in === "messages" || (difference.in === "tools" && children !== undefined);
  return (
    <div class="difference">
      <b>{words.differsIn[difference.in](difference.index ?? 0)}</b>
      {children}
      {!isShownBelow &&
        SIDES.map((side) => (
          <small key={side}>
            {words.sides[side]}: <code>{difference[side]}</code>
          </small>
        ))}
    </div>
  );
}

export function Comparison({ sides, difference }: Extract<Output, { type: "comparison" }>) {
  const words = useStepperWords();
  return (
    <div class="comparison">
      <DifferenceNote difference={difference} />
      {SIDES.map((side) => {
        const { messages, ending } = sides[side];
        return (
          <section key={side}>
            <h3>{words.sides[side]}</h3>
            <Conversation messages={messages} differs={differingMessage(difference)} />
            {ending.type !== "answer" && <p class="ending">{words.endings[ending.type](ending.text)}</p>}
          </section>
        );
      })}
    </div>
  );
}
