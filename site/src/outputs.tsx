import { BeTheModel } from "./be-the-model.tsx";
import { Comparison } from "./comparison.tsx";
import { Conversation } from "./conversation.tsx";
import type { Output, Place } from "./protocol.ts";
import type { Run } from "./use-run.ts";
import { useLanguage, useWords } from "./words.ts";

/** The practice model's own sentence, without the advice that is meant for a terminal. */
export const practiceRefusal = (message: string) =>
  /(?:The practice model|练习模型).*?(?:\.(?= You can)|。)/.exec(message)?.[0];

function OneOutput({ output }: { output: Output }) {
  const words = useWords();
  if (output.type === "conversation") return <Conversation messages={output.messages} />;
  if (output.type === "comparison") return <Comparison {...output} />;
  if (output.type === "image")
    return <img alt={output.alt} src={`data:image/svg+xml,${encodeURIComponent(output.svg)}`} />;
  return output.type === "cut" ? <p class="note">{words.outputCut}</p> : <pre>{output.text}</pre>;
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
  const refusal = failure && practiceRefusal(failure.message);
  return (
    <div class="outputs" aria-live="polite">
      {outputs.map((output, index) => (
        <OneOutput key={index} output={output} />
      ))}
      {asking && (
        <BeTheModel
          key={asking}
          request={asking.request}
          messages={asking.messages}
          onReply={(reply) => run.reply(reply)}
        />
      )}
      {refusal && (
        <p class="refusal">
          {refusal} {onBeTheModel && <button onClick={onBeTheModel}>{words.beTheModel}</button>}
        </p>
      )}
      {failure && !refusal && (
        <p class="failure">
          <Where place={failure.place} cell={cell} />
          {failure.message}
        </p>
      )}
      {verdict && (
        <p class={verdict.passed ? "verdict passed" : "verdict"}>
          {verdict.says[language]} <Where place={verdict.place} cell={cell} />
        </p>
      )}
      {status === "stopped" && <p class="note">{words.stopped}</p>}
      {status === "done" && outputs.length === 0 && !failure && !verdict && <p class="note">{words.noOutput}</p>}
    </div>
  );
}
