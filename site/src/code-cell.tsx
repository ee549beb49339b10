import { useEffect, useState } from "preact/hooks";
import { type Source, compile, withDependencies } from "./compile.ts";
import type { ExerciseCell, RunCell } from "./content.ts";
import { Editor } from "./editor.tsx";
import { Icon } from "./icon.tsx";
import { Outputs } from "./outputs.tsx";
import { ResetAndUndo } from "./replace-code.tsx";
import { savedWork } from "./saved.ts";
import { IDLE, useRun } from "./use-run.ts";
import { useWords } from "./words.ts";

interface Props {
  page: number | "model";
  cell: RunCell | ExerciseCell;
  /** The cells above it, whose names it may use. */
  earlier: (RunCell | ExerciseCell)[];
}

function Help({ cell, shown, use }: { cell: ExerciseCell; shown: number; use: (code: string) => void }) {
  const words = useWords();
  return (
    <div class="help" aria-live="polite">
      {cell.hints.slice(0, shown).map((hint, index) => (
        <div key={index} class="hint">
          <b>
            {words.hint} {index + 1}
          </b>
          <div dangerouslySetInnerHTML={{ __html: hint }} />
        </div>
      ))}
      {shown > cell.hints.length && (
        <div class="solution">
          <div dangerouslySetInnerHTML={{ __html: cell.solutionHtml }} />
          <button onClick={() => use(cell.solution)}>{words.useSolution}</button>
        </div>
      )}
    </div>
  );
}

export function CodeCell({ page, cell, earlier }: Props) {
  const words = useWords();
  const lastRun = useRun();
  const [helpShown, setHelpShown] = useState(0);
  const [ranSources, setRanSources] = useState<Source[]>([]);
  const keyOf = ({ name }: RunCell | ExerciseCell) => `${page}/${name}`;
  const codeOf = (each: RunCell | ExerciseCell) => savedWork.now.code[keyOf(each)] ?? each.code;
  const [key, code] = [keyOf(cell), codeOf(cell)];
  const setCode = (text: string) => savedWork.setCode(key, text, cell.code);
  const given: [string, ...string[]] = cell.kind === "exercise" ? [cell.code, cell.solution] : [cell.code];

  // A verdict or an error is about the code that ran. What a cell printed stays, to compare with the next run.
  const cells = [...earlier, cell];
  const isStale = ranSources.some((ran) => codeOf(cells.find(({ name }) => name === ran.name)!) !== ran.code);
  const hasOnlyOutput = lastRun.outputs.length > 0 && !lastRun.verdict && !lastRun.failure;
  const run =
    isStale && lastRun.status === "done" && !hasOnlyOutput
      ? { ...lastRun, ...IDLE, verdict: undefined, failure: undefined }
      : lastRun;

  const start = (model: "practice" | "learner" = page === "model" ? "learner" : "practice") => {
    const sources = withDependencies(cells.map((each) => ({ name: each.name, code: codeOf(each) })));
    setRanSources(sources);
    run.start(() =>
      cell.kind === "exercise"
        ? { type: "check", program: compile(sources, { result: cell.name }), exercise: cell.name }
        : { type: "run", program: compile(sources), model },
    );
  };
  useEffect(() => {
    if (lastRun.verdict?.passed) savedWork.change((saved) => saved.solved.includes(key) || saved.solved.push(key));
  }, [lastRun.verdict]);

  const place = run.failure?.place ?? run.verdict?.place;
  const mark = place?.cell === cell.name ? { line: place.line, kind: "failed" as const } : undefined;
  const isRunning = run.status === "running";
  const action = cell.kind === "exercise" ? words.check : page === "model" ? words.start : words.run;
  return (
    <section class={`cell ${cell.kind}`} data-cell={cell.name} data-status={run.status}>
      <Editor code={code} label={`${words.code}: ${cell.name}`} mark={mark} onChange={setCode} onRun={() => start()} />
      <div class="bar">
        <button
          class={isRunning ? "stop" : "primary"}
          title="Shift+Enter"
          // The second click of a double click would land on Stop.
          onClick={({ detail }) => detail < 2 && (isRunning ? run.stop() : start())}
        >
          <Icon name={isRunning ? "stop" : "play"} />
          {isRunning ? words.stop : action}
        </button>
        {cell.kind === "exercise" && helpShown <= cell.hints.length && (
          <button onClick={() => setHelpShown(helpShown + 1)}>
            {helpShown < cell.hints.length ? words.hint : words.solution}
          </button>
        )}
        <ResetAndUndo savedAs={key} code={code} given={given} />
        {savedWork.now.solved.includes(key) && (
          <span class={run.verdict?.passed ? "done" : "done before"}>
            <Icon name="check" />
            {run.verdict?.passed ? words.solved : words.solvedBefore}
          </span>
        )}
      </div>
      <Outputs run={run} cell={cell.name} onBeTheModel={cell.kind === "run" ? () => start("learner") : undefined} />
      {cell.kind === "exercise" && (
        <Help cell={cell} shown={helpShown} use={(solution) => savedWork.replaceCode(key, solution, given)} />
      )}
    </section>
  );
}
