import { explained } from "../../course/meanings.ts";
import { BeTheModel } from "./be-the-model.tsx";
import { Comparison } from "./comparison.tsx";
import { Conversation } from "./conversation.tsx";
import type { Output, Place } from "./protocol.ts";
import type { Run } from "./use-run.ts";
import { type SiteWords, useLanguage, useWords } from "./words.ts";

/** The practice model refuses in the question's language, with advice for a terminal. This is for the page. */
export function practiceRefusal(message: string, words: SiteWords): string | undefined {
  const [, lacking] = /(?:The practice model needs a tool named|练习模型需要名为) (\w+)/.exec(message) ?? [];
  if (lacking) return words.lacksTool(lacking);
  return /The practice model understands only|练习模型只懂/.test(message) ? words.onlyArithmetic : undefined;
}

function VerdictNote({ verdict, cell }: { verdict: NonNullable<Run["verdict"]>; cell: string }) {
  const [sentence, ...evidence] = verdict.says[useLanguage()].split("\n");
  return (
    <div class={verdict.passed ? "verdict passed" : "verdict"}>
      {sentence} <Where place={verdict.place} cell={cell} />
      {evidence.length > 0 && <pre>{evidence.join("\n")}</pre>}
    </div>
  );
}

function OneOutput({ output, onBeTheModel }: { output: Output; onBeTheModel: (() => void) | undefined }) {
  const words = useWords();
  if (output.type === "conversation") return <Conversation messages={output.messages} />;
  if (output.type === "comparison") return <Comparison {...output} />;
  if (output.type === "image")
    return <img alt={output.alt} src={`data:image/svg+xml,${encodeURIComponent(output.svg)}`} />;
  if (output.type === "cut") return <p class="note">{words.outputCut}</p>;
  // A cell may catch a refusal, and print it.
  const refusal = output.text.includes("\n") ? undefined : practiceRefusal(output.text, words);
  return refusal ? <Refusal text={refusal} onBeTheModel={onBeTheModel} /> : <pre>{output.text}</pre>;
}

function Refusal({ text, onBeTheModel }: { text: string; onBeTheModel: (() => void) | undefined }) {
  const words = useWords();
  return (
    <p class="refusal">
      {text} {onBeTheModel && <button onClick={onBeTheModel}>{words.beTheModel}</button>}
    </p>
  );
}

function Where({ place, cell }: { place: Place | undefined; cell: string }) {
  const words = useWords();
  if (!place) return null;
  if (place.cell === cell) return <span class="where">{words.atLine(place.line)}</span>;
  const goThere = () => document.querySelector(`[data-cell="${place.cell}"]`)?.scrollIntoView({ block: "center" });
  return (
    <button class="where link" onClick={goThere}>
      {words.inEarlierCell(place.line)}
    </button>
  );
}

export function Outputs({ run, cell, onBeTheModel }: { run: Run; cell: string; onBeTheModel?: () => void }) {
  const [language, words] = [useLanguage(), useWords()];
  const { status, outputs, failure, verdict, asking } = run;
  const refusal = failure && practiceRefusal(failure.message, words);
  return (
    <div class="outputs" aria-live="polite">
      {outputs.map((output, index) => (
        <OneOutput key={index} output={output} onBeTheModel={onBeTheModel} />
      ))}
      {asking && (
        <BeTheModel
          key={asking}
          request={asking.request}
          messages={asking.messages}
          onReply={(reply) => run.reply(reply)}
        />
      )}
      {refusal && <Refusal text={refusal} onBeTheModel={onBeTheModel} />}
      {failure && !refusal && (
        <p class="failure">
          <Where place={failure.place} cell={cell} />
          {explained(failure.message, language)}
        </p>
      )}
      {verdict && <VerdictNote verdict={verdict} cell={cell} />}
      {status === "stopped" && <p class="note">{words.stopped}</p>}
      {status === "done" && outputs.length === 0 && !failure && !verdict && <p class="note">{words.noOutput}</p>}
    </div>
  );
}
