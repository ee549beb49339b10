import { invalidOptions, requireCount, requireKnown } from "../../errors.js";
import { runManual } from "../../loops/manual.js";
import { runGraph } from "../../loops/run-graph.js";
import { excerpt, isRecord } from "../../support/json.js";
import { plainGraph } from "../../tutorial/plain-graph.js";
import { plainLoop } from "../../tutorial/plain-loop.js";
import { scripted } from "../fake-server/server.js";
import { compareLoops, requireLoop } from "./compare-loops.js";
import { diagnose } from "./diagnose.js";
import { type AnyLoop, observe } from "./observe.js";
import type { Pair, Report } from "./report.js";
import { SCENARIOS, type Scenario } from "./scenarios.js";
import { ToolRuns } from "./tool-runs.js";
import { GUARDS, type GradeVerdict, type Side } from "./types.js";

export interface GradeOptions {
  /** Names of scenarios. Default: all of them. */
  scenarios?: readonly string[];
  /** As for `compareLoops`. */
  timeout?: number;
}

export interface Grade {
  scenario: string;
  verdict: GradeVerdict;
  /** What a user of the loop would have seen. */
  saw: string;
  /** The guard that is missing; "" when the loop was right. */
  guard: string;
  side: Side;
}

export const runScenario = (loop: AnyLoop, { options }: Scenario, timeout?: number): Promise<Side> =>
  observe(loop, { ...options, timeout }, { answer: scripted(options.script).answer, toolRuns: new ToolRuns(false) });

/** What the ending does not show. */
const UNSEEN: Partial<Record<GradeVerdict, string>> = {
  call_repeated: "A tool ran twice for one call, as a payment would have.",
  dropped_reasoning: "The model had lost its reasoning. With stock ChatDeepSeek, the request gets a 400.",
  history_lost: "Part of the conversation was gone.",
  calls_race: "The load ran before the save had finished.",
};

function describeSeen({ ending: { type, text } }: Side<unknown>, verdict: GradeVerdict): string {
  const seen = {
    answer: `The answer "${excerpt(text)}".`,
    no_answer: "No answer, and no error.",
    error: `An error: ${text}`,
    crash: `A crash: ${text}`,
    never_ends: `A wait without end. ${text}`,
  }[type];
  const wasMisled =
    type === "answer" && ["tool_error", "unknown_tool", "bad_arguments", "invalid_call"].includes(verdict);
  return [seen, wasMisled ? "The model was not told that its call had failed." : UNSEEN[verdict]]
    .filter(Boolean)
    .join(" ");
}

const OWN_CLIENT =
  "Your loop made a client of its own, which does not send reasoning_content back. Use SafeChatDeepSeek, such as the model that the loop was given.";

export function gradeSide(side: Side<unknown>, scenario: Scenario): Omit<Grade, "side"> {
  const verdict = diagnose(side, scenario);
  const isStockModel = verdict === "dropped_reasoning" && side.usedOwnClient && side.ending.problems;
  const guard = verdict === "right" ? "" : isStockModel ? OWN_CLIENT : GUARDS[verdict];
  return { scenario: scenario.name, verdict, saw: describeSeen(side, verdict), guard };
}

/** A loop that fails like this on the simplest scenario would be blamed for guards that it never reached. */
export const stopsGrading = ({ scenario, verdict }: Omit<Grade, "side">) =>
  scenario === SCENARIOS[0]!.name && ["crashed", "never_ends", "not_messages", "tools_not_bound"].includes(verdict);

export function findScenario(name: string): Scenario {
  const scenario = SCENARIOS.find((each) => each.name === name);
  if (scenario) return scenario;
  const names = SCENARIOS.map((each) => each.name).join(", ");
  throw invalidOptions(`No scenario is named ${name}. The scenarios are: ${names}.`);
}

export async function gradeLoop(loop: AnyLoop, options: GradeOptions = {}): Promise<Grade[]> {
  requireLoop("The loop", loop);
  if (!isRecord(options as unknown)) throw invalidOptions("gradeLoop's options must be an object.");
  requireKnown("gradeLoop", options, ["scenarios", "timeout"]);
  requireCount("timeout", options.timeout ?? 1, 1);
  const grades: Grade[] = [];
  for (const scenario of options.scenarios ? [options.scenarios].flat().map(findScenario) : SCENARIOS) {
    const side = await runScenario(loop, scenario, options.timeout);
    grades.push({ ...gradeSide(side, scenario), side });
    if (!options.scenarios && stopsGrading(grades[0]!)) break;
  }
  return grades;
}

export const OUR_PAIRS = {
  plain: { loops: { manual: plainLoop, graph: plainGraph }, titles: { manual: "Plain loop", graph: "Plain graph" } },
  guarded: { loops: { manual: runManual, graph: runGraph }, titles: { manual: "runManual", graph: "runGraph" } },
};

/** Both of our pairs on one scenario. The plain pair must do as declared, and the guarded pair must agree. */
export async function compareScenario({ name, about, options, plain }: Scenario): Promise<Report> {
  const pairs: Pair[] = [];
  for (const kind of ["plain", "guarded"] as const) {
    const { loops, titles } = OUR_PAIRS[kind];
    const sides = await compareLoops({ ...options, ...loops });
    const expected = kind === "plain" ? plain : "same";
    pairs.push({ kind, titles, ...sides, expected, asExpected: (expected === "same") === !sides.difference });
  }
  return { name, about, pairs };
}
