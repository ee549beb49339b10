import type { Command } from "commander";
import { accessSync, constants } from "node:fs";
import { writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import { compareScenario } from "../compare/our-pairs.js";
import { comparisonPage } from "../compare/page.js";
import { type Report, isGood } from "../compare/report.js";
import { SCENARIOS } from "../compare/scenarios.js";
import { createGraph } from "../loops/graph/create-graph.js";
import { SafeChatDeepSeek } from "../model/safe-chat-deepseek.js";
import { plainGraph } from "../tutorial/plain-graph.js";
import { scenarioTable, sideBySide } from "./columns.js";
import { type JobOptions, plainSide } from "./compare-jobs.js";
import { compareQuestion, gradeScenarios } from "./compare-reports.js";
import { print, printJson } from "./output.js";
import { type ConversationOptions, readConversation, refuseFileName } from "./read-conversation.js";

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
  const misplaced = (["tools", "model", "system", "messages"] as const).find((flag) => options[flag] !== undefined);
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
  if (options.json) printJson(reports);
  else print(isQuestion || subject ? sideBySide(reports[0]!, width) : scenarioTable(reports, width));
  if (options.html !== undefined) {
    await writeFile(options.html, comparisonPage(reports, await diagramsFor(reports[0]!)));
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
