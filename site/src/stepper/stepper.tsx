import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { DifferenceNote, differingMessage } from "../comparison.tsx";
import { compile } from "../compile.ts";
import { content } from "../content.ts";
import { Icon } from "../icon.tsx";
import { practiceRefusal } from "../outputs.tsx";
import { linkTo } from "../route.ts";
import { savedWork } from "../saved.ts";
import { useRun } from "../use-run.ts";
import { useLanguage, useWords } from "../words.ts";
import { SIDES, type SideName, stepOfDifference, toSteps } from "./frames.ts";
import { SidePanel } from "./side.tsx";
import { Transport } from "./transport.tsx";
import { useStepperWords } from "./words.ts";

const OWN = "own";
const NARROW = 900;
const FUNCTIONS = { manual: "plainLoop", graph: "plainGraph" };
const codeOf = (side: SideName) => savedWork.now.code[`stepper/${side}`] ?? content.loops[side];

export function Stepper() {
  const [language, common, words] = [useLanguage(), useWords(), useStepperWords()];
  const run = useRun();
  const root = useRef<HTMLElement>(null);
  const [asked, setAsked] = useState({
    scenario: content.scenarios[0]!.name,
    question: content.scenarios[0]!.question,
  });
  const [ran, setRan] = useState({ ...asked, manual: "", graph: "" });
  const [at, setAt] = useState(0);
  const [isPlaying, setPlaying] = useState(false);
  const [shownSide, setShownSide] = useState<SideName>("manual");

  const start = (next = asked, play = true) => {
    const program = (name: SideName) =>
      compile([{ name, code: codeOf(name) }], { result: FUNCTIONS[name], everyStatement: name === "manual" });
    const question = next.scenario === OWN ? next.question : undefined;
    run.start(() => ({
      type: "record",
      manual: program("manual"),
      graph: program("graph"),
      scenario: next.scenario,
      question,
    }));
    setAsked(next);
    setRan({ ...next, manual: codeOf("manual"), graph: codeOf("graph") });
    setAt(0);
    setPlaying(play);
  };
  useEffect(() => start(asked, false), []);

  const { recorded, failure, status } = run;
  const steps = useMemo(() => (recorded ? toSteps(recorded) : []), [recorded]);
  const differsAt = recorded && stepOfDifference(steps, recorded.difference);
  const refusal = recorded && practiceRefusal(recorded.manual.ending.text);
  const isStale = asked.question !== ran.question || SIDES.some((side) => codeOf(side) !== ran[side]);
  const goTo = (index: number) => (setPlaying(false), setAt(index));

  const submit = (event: Event) => {
    event.preventDefault();
    start();
    // A phone has no room for both the question and the messages.
    const top = innerWidth < NARROW ? root.current!.querySelector(".controls")! : root.current!;
    top.scrollIntoView({ behavior: "smooth" });
  };
  const choose = (scenario: string) => {
    const { question = "7*8-6/3" } = content.scenarios.find(({ name }) => name === scenario) ?? {};
    start({ scenario, question }, false);
  };

  return (
    <section class="stepper" ref={root} aria-label={common.stepper} data-status={status} data-side={shownSide}>
      <form class="ask" onSubmit={submit}>
        <select
          aria-label={words.scenario}
          value={asked.scenario}
          onChange={({ currentTarget }) => choose(currentTarget.value)}
        >
          {content.scenarios.map(({ name, title }) => (
            <option key={name} value={name}>
              {title[language]}
            </option>
          ))}
          <option value={OWN}>{words.ownQuestion}</option>
        </select>
        <input
          required
          pattern=".*\S.*"
          aria-label={words.question}
          value={asked.question}
          onInput={({ currentTarget }) => setAsked({ scenario: OWN, question: currentTarget.value })}
        />
        <button class="primary">
          <Icon name="play" />
          {common.run}
        </button>
      </form>

      <div class="controls">
        <Transport
          count={steps.length}
          at={at}
          differsAt={differsAt}
          isPlaying={isPlaying}
          setPlaying={setPlaying}
          setAt={setAt}
        />
        <div class="status" aria-live="polite">
          {status === "running" && (
            <p>
              {words.loading}{" "}
              <button class="stop" onClick={() => run.stop()}>
                {common.stop}
              </button>
            </p>
          )}
          {status === "stopped" && <p>{common.stopped}</p>}
          {status === "done" && isStale && <p>{words.edited}</p>}
          {failure && !isStale && (
            <p class="failure">
              {failure.place && (
                <span class="where">{`${words.sides[failure.place.cell as SideName]} · ${common.atLine(failure.place.line)}`}</span>
              )}
              {failure.message}
            </p>
          )}
          {refusal && !isStale && (
            <p class="refusal">
              {refusal} <a href={linkTo(language, "model")}>{common.beTheModel}</a>
            </p>
          )}
          {recorded && !refusal && !isStale && (
            <DifferenceNote difference={recorded.difference}>
              <button class="link" onClick={() => goTo(differsAt!)}>
                {words.showDifference}
              </button>
            </DifferenceNote>
          )}
        </div>
        <div class="side-switch">
          {SIDES.map((side) => (
            <button key={side} aria-pressed={side === shownSide} onClick={() => setShownSide(side)}>
              {words.sides[side]}
            </button>
          ))}
        </div>
      </div>

      <div class="sides">
        {SIDES.map((side) => (
          <SidePanel
            key={side}
            side={side}
            code={codeOf(side)}
            isEdited={codeOf(side) !== ran[side]}
            trace={recorded?.[side]}
            step={steps[at]?.[side]}
            differs={differingMessage(recorded?.difference ?? null)}
            isAtDifference={at === differsAt}
            failedLine={failure?.place?.cell === side ? failure.place.line : undefined}
            onRun={() => start()}
          />
        ))}
      </div>
    </section>
  );
}
