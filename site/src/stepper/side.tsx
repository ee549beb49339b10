import { useLayoutEffect, useRef } from "preact/hooks";
import { content } from "../content.ts";
import { Conversation } from "../conversation.tsx";
import { Editor } from "../editor.tsx";
import { savedWork } from "../saved.ts";
import { useWords } from "../words.ts";
import { Diagram } from "./diagram.tsx";
import type { Frame, SideName, Step, Trace } from "./frames.ts";
import { Http } from "./http.tsx";
import { useStepperWords } from "./words.ts";

interface Props {
  side: SideName;
  code: string;
  /** The code is no longer that which ran. */
  isEdited: boolean;
  trace: Trace | undefined;
  step: Step[SideName] | undefined;
  differs: number | undefined;
  isAtDifference: boolean;
  failedLine: number | undefined;
  onRun: () => void;
}

/** A graph's code runs once, to build it. So its current line is the one that declares the node or edge. */
function declaringLine(code: string, { node, edge }: Frame): number | undefined {
  const wanted = edge?.source ?? node;
  const found = [...code.matchAll(/\.add(Node|Edge|ConditionalEdges)\(\s*(?:["'`](.*?)["'`]|START)/g)].find(
    ([, what, name = "__start__"]) => name === wanted && (what === "Node") === (!edge && wanted !== "__start__"),
  );
  return found && code.slice(0, found.index).split("\n").length;
}

export function SidePanel({ side, code, isEdited, trace, step, differs, isAtDifference, failedLine, onRun }: Props) {
  const [common, words] = [useWords(), useStepperWords()];
  const list = useRef<HTMLDivElement>(null);
  const setCode = (text: string) => savedWork.setCode(`stepper/${side}`, text, content.loops[side]);
  const frame = step?.frame;
  const hasFailed = frame?.kind === "threw" || (frame?.kind === "end" && trace!.ending.type !== "answer");
  const line = failedLine ?? (frame && (side === "manual" ? frame.line : declaringLine(code, frame)));
  const kind = hasFailed || failedLine ? ("failed" as const) : ("current" as const);
  useLayoutEffect(() => list.current!.scrollTo(0, list.current!.scrollHeight), [frame?.messages]);

  const caption = () => {
    if (!frame) return "";
    if (frame.kind === "end") return words.endings[trace!.ending.type](trace!.ending.text);
    return step.waits ? words.waits : words.captions[frame.kind](frame);
  };
  return (
    <section class={`side ${side}${isAtDifference ? " at-difference" : ""}`} aria-label={words.sides[side]}>
      <header>
        <h2>{words.sides[side]}</h2>
        {code === content.loops[side] ? (
          <small>{words.editable}</small>
        ) : (
          <button class="link" onClick={() => setCode(content.loops[side])}>
            {common.reset}
          </button>
        )}
      </header>
      <div class="program">
        {side === "graph" && <Diagram graph={trace?.graph} frame={frame} />}
        <Editor
          code={code}
          label={`${common.code}: ${words.sides[side]}`}
          mark={line && !isEdited ? { line, kind } : undefined}
          onChange={setCode}
          onRun={onRun}
        />
      </div>
      <p class={hasFailed ? "caption failed" : "caption"} aria-live="polite">
        {caption()}
      </p>
      <div class="history">
        <h3>{words.messages}</h3>
        <div ref={list} tabIndex={0}>
          <Conversation
            messages={frame?.messages ?? []}
            newFrom={step?.waits ? undefined : frame?.newFrom}
            differs={differs}
          />
        </div>
      </div>
      <Http exchanges={trace?.exchanges ?? []} frame={frame} />
    </section>
  );
}
