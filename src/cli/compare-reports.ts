import { findDifference, requestReader } from "../compare/difference.js";
import { gradeSide, runScenario, stopsGrading } from "../compare/grade.js";
import { OUR_PAIRS } from "../compare/our-pairs.js";
import type { Pair, Report } from "../compare/report.js";
import type { Scenario } from "../compare/scenarios.js";
import type { Side } from "../compare/types.js";
import { normalizeAll } from "../messages/normal.js";
import { excerpt } from "../support/json.js";
import { JOBS, type JobOptions, plainSide } from "./compare-jobs.js";
import { LoopWorker } from "./worker.js";

const BLOCKED_MS = { scenario: 10_000, question: 30_000 };

const { loops: ourLoops, titles: ourTitles } = OUR_PAIRS.guarded;
const titlesOf = ({ loop, graph }: JobOptions) => ({
  manual: loop ?? ourTitles.manual,
  graph: graph ?? ourTitles.graph,
});

/** The user's loop or graph, or both, graded on each scenario and set beside the other side. */
export async function gradeScenarios(scenarios: Scenario[], options: JobOptions): Promise<Report[]> {
  const { timeout } = options;
  const worker = new LoopWorker();
  const reports: Report[] = [];
  for (const scenario of scenarios) {
    const { name, about } = scenario;
    const grades: NonNullable<Pair["grades"]> = {};
    const run = async (which: "manual" | "graph", file: string | undefined): Promise<Side<unknown>> => {
      if (file === undefined) return plainSide(await runScenario(ourLoops[which], scenario));
      const { value, stray } = await worker.run("scenario", { file, name, timeout }, timeout ?? BLOCKED_MS.scenario);
      const side = value ?? {
        messages: [{ role: "user", content: scenario.options.messages }],
        requests: [],
        replies: [],
        toolRuns: [],
        ending: stray!,
      };
      if (stray) side.ending = { ...stray, problems: side.ending.problems };
      grades[which] = gradeSide(side, scenario);
      return side;
    };
    const manual = await run("manual", options.loop);
    const graph = await run("graph", options.graph);
    const difference = findDifference([manual, graph], requestReader(options.mask));
    reports.push({
      name,
      about,
      pairs: [{ kind: "own", titles: titlesOf(options), manual, graph, difference, grades }],
    });
    if (scenarios.length > 1 && Object.values(grades).some(stopsGrading)) {
      console.error("The other scenarios were not run. Fix the fault in the first one, which is the simplest.");
      break;
    }
  }
  worker.close();
  return reports;
}

async function inWorker(input: Parameters<typeof JOBS.question>[0]) {
  const worker = new LoopWorker();
  const { value, stray } = await worker.run("question", input, input.options.timeout ?? BLOCKED_MS.question);
  worker.close();
  if (stray) throw new Error(`A loop ${stray.type === "crash" ? "crashed the process" : "never ends"}. ${stray.text}`);
  return value!;
}

export async function compareQuestion(messages: object[], options: JobOptions): Promise<Report> {
  const isOwn = (options.loop ?? options.graph) !== undefined;
  const sides = await (isOwn ? inWorker({ messages, options }) : (await JOBS.question({ messages, options }))());
  const question = normalizeAll(messages).findLast(({ role }) => role === "user")?.text ?? "";
  const pair: Pair = isOwn
    ? { kind: "own", titles: titlesOf(options), ...sides }
    : { kind: "guarded", titles: ourTitles, ...sides, expected: "same", asExpected: !sides.difference };
  return { name: "Your question", about: excerpt(question, 1000), pairs: [pair] };
}
