import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { explained } from "../../../course/meanings.ts";
import { PartingNote } from "../comparison.tsx";
import { content } from "../content.ts";
import { Icon } from "../icon.tsx";
import { practiceRefusal } from "../outputs.tsx";
import type { Outcome } from "../protocol.ts";
import { linkTo } from "../route.ts";
import { savedWork } from "../saved.ts";
import { useRun } from "../use-run.ts";
import { useLanguage, useWords } from "../words.ts";
import { SIDES, type SideName, toSteps } from "./frames.ts";
import { findPartings } from "./partings.ts";
import { compileSide } from "./probes.ts";
import { SidePanel } from "./side.tsx";
import { Transport } from "./transport.tsx";
import { useStepperWords } from "./words.ts";

const OWN = "own";
const NARROW = 900;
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
    const question = next.scenario === OWN ? next.question : undefined;
    run.start(() => ({
      type: "record",
      manual: compileSide("manual", codeOf("manual")),
      graph: compileSide("graph", codeOf("graph")),
      scenario: next.scenario,
      question,
    }));
    setAsked(next);
    setRan({ ...next, manual: codeOf("manual"), graph: codeOf("graph") });
    setAt(0);
    setPlaying(play);
  };
  useEffect(() => start(asked, false), []);

  // Nothing of a run stays once its question or its code has changed.
  const isStale =
    asked.scenario !== ran.scenario ||
    asked.question !== ran.question ||
    SIDES.some((side) => codeOf(side) !== ran[side]);
  const { status } = run;
  const { recorded, failure }: Outcome = isStale ? {} : run;
  const steps = useMemo(() => (recorded ? toSteps(recorded) : []), [recorded]);
  const partings = useMemo(() => (recorded ? findPartings(recorded, steps, words) : []), [steps, words]);
  const differing = partings.find((parting) => parting.in === "messages" && parting.step <= at);
  const refusal = recorded && partings.length === 0 && practiceRefusal(recorded.manual.ending.text, common);
  const meaning = language === "zh" && content.scenarios.find(({ name }) => name === asked.scenario)?.inChinese;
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
      {meaning && <p class="note meaning">{meaning}</p>}

      <div class="controls">
        <Transport
          count={steps.length}
          at={at}
          differsAt={partings.map(({ step }) => step)}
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
          {failure && (
            <p class="failure">
              {failure.place && (
                <span class="where">{`${words.sides[failure.place.cell as SideName]} · ${common.atLine(failure.place.line)}`}</span>
              )}
              {explained(failure.message, language)}
            </p>
          )}
          {refusal && (
            <p class="refusal">
              {refusal} <a href={linkTo(language, "model")}>{common.beTheModel}</a>
            </p>
          )}
          {recorded && !refusal && partings.length === 0 && <p class="difference same">{words.same}</p>}
          {partings.length > 0 && <p class="difference">{words.differ}</p>}
        </div>
        <div class="side-switch">
          {SIDES.map((side) => (
            <button key={side} aria-pressed={side === shownSide} onClick={() => setShownSide(side)}>
              {words.sides[side]}
            </button>
          ))}
        </div>
      </div>

      {partings.length > 0 && (
        <div class="partings">
          {partings.map((parting, index) => (
            <PartingNote key={parting.in} parting={parting} isFirst={index === 0}>
              <button class="link" onClick={() => goTo(parting.step)}>
                {words.showDifference}
              </button>
            </PartingNote>
          ))}
        </div>
      )}

      <div class="sides">
        {SIDES.map((side) => (
          <SidePanel
            key={side}
            side={side}
            code={codeOf(side)}
            isChosen={side === shownSide}
            trace={recorded?.[side]}
            step={steps[at]?.[side]}
            differs={differing?.index}
            isAtDifference={partings.some(({ step }) => step === at)}
            failedLine={failure?.place?.cell === side ? failure.place.line : undefined}
            onRun={() => start()}
          />
        ))}
      </div>
    </section>
  );
}
