import { useLayoutEffect, useRef } from "preact/hooks";
import { content } from "../content.ts";
import { Conversation } from "../conversation.tsx";
import { Editor } from "../editor.tsx";
import { ResetAndUndo } from "../replace-code.tsx";
import { savedWork } from "../saved.ts";
import { useWords } from "../words.ts";
import { Diagram } from "./diagram.tsx";
import type { SideName, Step, Trace } from "./frames.ts";
import { Http } from "./http.tsx";
import { useStepperWords } from "./words.ts";

interface Props {
  side: SideName;
  code: string;
  /** On a phone one side is hidden, and what is hidden cannot scroll. */
  isChosen: boolean;
  trace: Trace | undefined;
  step: Step[SideName] | undefined;
  differs: number | undefined;
  isAtDifference: boolean;
  failedLine: number | undefined;
  onRun: () => void;
}

export function SidePanel({ side, code, isChosen, trace, step, differs, isAtDifference, failedLine, onRun }: Props) {
  const [common, words] = [useWords(), useStepperWords()];
  const list = useRef<HTMLDivElement>(null);
  const setCode = (text: string) => savedWork.setCode(`stepper/${side}`, text, content.loops[side]);
  const frame = step?.frame;
  const hasFailed = frame?.kind === "threw" || (frame?.kind === "end" && trace!.ending.type !== "answer");
  const line = failedLine ?? frame?.line;
  const kind = hasFailed || failedLine ? ("failed" as const) : ("current" as const);
  useLayoutEffect(() => list.current!.scrollTo(0, list.current!.scrollHeight), [frame?.messages, isChosen]);

  const caption = () => {
    if (!frame) return "";
    if (frame.kind === "end") return words.endings[trace!.ending.type](trace!.ending.text);
    return step.waits ? words.waits : words.captions[frame.kind](frame);
  };
  return (
    <section class={`side ${side}${isAtDifference ? " at-difference" : ""}`} aria-label={words.sides[side]}>
      <header>
        <h2>{words.sides[side]}</h2>
        {code === content.loops[side] && <small>{words.editable}</small>}
        <ResetAndUndo savedAs={`stepper/${side}`} code={code} given={[content.loops[side]]} kind="link" />
      </header>
      <div class="program">
        {side === "graph" && <Diagram graph={trace?.graph} frame={frame} />}
        <Editor
          code={code}
          label={`${common.code}: ${words.sides[side]}`}
          mark={line ? { line, kind } : undefined}
          onChange={setCode}
          onRun={onRun}
        />
      </div>
      <p class={hasFailed ? "caption failed" : "caption"} aria-live="polite">
        {caption()}
        {trace?.lost && <small>{words.lost[trace.lost]}</small>}
      </p>
      <div class="history">
        <h3>
          {frame?.array === "return" ? (
            words.returned
          ) : (
            <>
              {words.messages} <code>{frame?.array}</code>
            </>
          )}
        </h3>
        <div ref={list} tabIndex={0}>
          <Conversation
            messages={frame?.messages ?? []}
            newFrom={step?.waits ? undefined : frame?.newFrom}
            differs={differs}
          />
        </div>
      </div>
      <Http exchanges={trace?.exchanges ?? []} frame={frame} isChosen={isChosen} />
    </section>
  );
}
