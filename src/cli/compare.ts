import type { Command } from "commander";
import { accessSync, constants } from "node:fs";
import { writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import { SafeChatDeepSeek } from "../deepseek/safe-chat-deepseek.js";
import { createGraph } from "../loops/create-graph.js";
import type { MessageInput } from "../loops/options.js";
import { normalizeAll } from "../messages/normal.js";
import { excerpt } from "../support/json.js";
import { compareSides, maskedSides } from "../testing/compare/difference.js";
import { OUR_PAIRS, compareScenario, gradeSide, runScenario, stopsGrading } from "../testing/compare/grade.js";
import { comparisonPage } from "../testing/compare/page.js";
import { type Pair, type Report, isGood } from "../testing/compare/report.js";
import { SCENARIOS, type Scenario } from "../testing/compare/scenarios.js";
import type { Side } from "../testing/compare/types.js";
import { Hider } from "../testing/snapshots/mask.js";
import { plainGraph } from "../tutorial/plain-graph.js";
import { scenarioTable, sideBySide } from "./columns.js";
import { print, printJson } from "./output.js";
import { type ConversationOptions, readConversation, refuseFileName } from "./read-conversation.js";
import { JOBS, type JobOptions, LoopWorker, plainSide } from "./worker.js";

interface CompareOptions extends JobOptions, ConversationOptions {
  json?: boolean;
  html?: string;
}

const NAMES = SCENARIOS.map(({ name }) => name);

/** Before any work, since a question is paid for. */
function checkPageFile(file: string, subject: string | undefined, command: Command): void {
  if (NAMES.includes(file) || (subject === undefined && !/[./\\]/.test(file)) || /\.[cm]?[jt]s$/.test(file)) {
    command.error(`error: --html takes the page's file, not ${file}. For example: compare article --html page.html`);
  }
  try {
    accessSync(dirname(file), constants.W_OK);
  } catch {
    command.error(`error: Cannot write ${file}: its folder is missing or not writable.`);
  }
}

async function runScenarios(subject: string | undefined, options: CompareOptions, command: Command) {
  const isOwn = (options.loop ?? options.graph) !== undefined;
  const misplaced = (["tools", "model", "system", "messages", "recording"] as const).find(
    (flag) => options[flag] !== undefined,
  );
  if (misplaced) command.error(`error: --${misplaced} goes with a question, not with scenarios.`);
  if (!isOwn && (options.mask ?? options.timeout)) {
    command.error("error: --mask and --timeout go with a question, --loop or --graph.");
  }
  console.error("Scenarios run offline, on scripted replies and the practice model.");
  const scenarios = SCENARIOS.filter(({ name }) => subject === undefined || name === subject);
  if (isOwn) return gradeScenarios(scenarios, options);
  const reports: Report[] = [];
  for (const scenario of scenarios) {
    const report = await compareScenario(scenario);
    const pairs = report.pairs.map((pair) => ({
      ...pair,
      manual: plainSide(pair.manual),
      graph: plainSide(pair.graph),
    }));
    reports.push({ ...report, pairs });
  }
  return reports;
}

/** True when our pairs did as declared, the user's loops were right, and a question got the same answer from both. */
export async function compare(
  subject: string | undefined,
  options: CompareOptions,
  command: Command,
): Promise<boolean> {
  const isQuestion = subject === undefined ? options.messages !== undefined : !NAMES.includes(subject);
  if (isQuestion) refuseFileName(subject, command, `, --loop ${subject} for a loop`);
  // A mistyped name must not become a paid question.
  if (isQuestion && /^[a-z][a-z_-]*$/i.test(subject ?? "")) {
    command.error(`error: no scenario is named ${subject}. Give a question, or one of: ${NAMES.join(", ")}.`);
  }
  if (options.html !== undefined) checkPageFile(options.html, subject, command);

  const reports = isQuestion
    ? [await compareQuestion(await readConversation(subject, options, command), options)]
    : await runScenarios(subject, options, command);

  const width = process.stdout.columns || 110;
  const shown = reports.map((report) => ({
    ...report,
    about: new Hider(options.mask).hide(report.about),
    pairs: report.pairs.map((pair) => maskedSides(pair, options.mask)),
  }));
  if (options.json) printJson(reports);
  else print(isQuestion || subject ? sideBySide(shown[0]!, width) : scenarioTable(shown, width));
  if (options.html !== undefined) {
    await writeFile(options.html, comparisonPage(shown, await diagramsFor(reports[0]!)));
    console.error(`Wrote ${options.html}.`);
  }

  const pairs = reports.flatMap((report) => report.pairs);
  const { ending } = pairs[0]!.manual;
  if (isQuestion && ending.type !== "answer") throw new Error(ending.text || "The loop ended with no answer.");
  return pairs.every(isGood);
}

async function diagramsFor({ pairs }: Report) {
  // This model is only drawn, never asked.
  const model = new SafeChatDeepSeek({ apiKey: "unused", configuration: { baseURL: "http://127.0.0.1" } });
  const has = (title: string) => pairs.some(({ titles }) => titles.graph === title);
  return {
    ...(has("Plain graph") && { "Plain graph": await plainGraph(model, []).getGraphAsync() }),
    ...(has("runGraph") && { runGraph: await createGraph({ model, tools: [] }).getGraphAsync() }),
  };
}

const BLOCKED_MS = { scenario: 10_000, question: 30_000 };

const { loops: ourLoops, titles: ourTitles } = OUR_PAIRS.guarded;
const titlesOf = ({ loop, graph }: JobOptions) => ({
  manual: loop ?? ourTitles.manual,
  graph: graph ?? ourTitles.graph,
});

/** The user's loop or graph, or both, graded on each scenario and set beside the other side. */
async function gradeScenarios(scenarios: Scenario[], options: JobOptions): Promise<Report[]> {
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
    reports.push({
      name,
      about,
      pairs: [{ kind: "own", titles: titlesOf(options), ...compareSides(manual, graph, options), grades }],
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

async function compareQuestion(messages: MessageInput[], options: JobOptions): Promise<Report> {
  const isOwn = (options.loop ?? options.graph) !== undefined;
  const sides = await (isOwn ? inWorker({ messages, options }) : (await JOBS.question({ messages, options }))());
  const question = normalizeAll(messages).findLast(({ role }) => role === "user")?.text ?? "";
  const pair: Pair = isOwn
    ? { kind: "own", titles: titlesOf(options), ...sides }
    : { kind: "guarded", titles: ourTitles, ...sides, expected: "same", asExpected: !sides.difference };
  return { name: "Your question", about: excerpt(question, 1000), pairs: [pair] };
}
