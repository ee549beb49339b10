import type { Command } from "commander";
import { writeFile } from "node:fs/promises";
import { compareQuestion, compareScenario } from "../compare/compare.js";
import { SCENARIOS } from "../compare/scenarios.js";
import { scenarioTable, sideBySide } from "../display/columns.js";
import type { Comparison } from "../display/comparison.js";
import { comparisonPage } from "../display/page.js";
import { openEndpoint } from "../endpoint.js";
import { createGraph } from "../loops/graph.js";
import { SafeChatDeepSeek } from "../model/safe-chat-deepseek.js";
import { plainGraph } from "../tutorial/plain-graph.js";
import { loadTools } from "./load-tools.js";
import { messagesAsJson, print } from "./output.js";

interface CompareOptions {
  tools?: string;
  model?: string;
  offline?: boolean;
  json?: boolean;
  html?: string;
}

/** True when every pair did as declared, and a question got its answer. */
export async function compare(
  subject: string | undefined,
  options: CompareOptions,
  command: Command,
): Promise<boolean> {
  const scenarios = SCENARIOS.filter(({ name }) => subject === undefined || name === subject);
  const isQuestion = scenarios.length === 0;
  // A mistyped name must not become a paid question.
  if (isQuestion && /^[a-z_-]+$/i.test(subject!)) {
    command.error(
      `error: no scenario is named ${subject}. Give a question, or one of: ${SCENARIOS.map(({ name }) => name).join(", ")}.`,
    );
  }
  if (!isQuestion && (options.tools ?? options.model))
    command.error("error: --tools and --model go with a question, not with scenarios.");

  const comparisons: Comparison[] = [];
  if (isQuestion)
    comparisons.push(await compareQuestion(subject!, await loadTools(options.tools), await openEndpoint(options)));
  else console.error("Scenarios run offline, on scripted replies and the practice model.");
  for (const scenario of scenarios) comparisons.push(await compareScenario(scenario));

  const width = process.stdout.columns || 110;
  if (options.json) print(JSON.stringify(comparisons, messagesToWire, 2));
  else print(subject === undefined ? scenarioTable(comparisons, width) : sideBySide(comparisons[0]!, width));
  if (options.html) await writeFile(options.html, comparisonPage(comparisons, await diagrams(isQuestion)));

  const pairs = comparisons.flatMap((comparison) => comparison.pairs);
  const { ending } = pairs[0]!.manual;
  if (isQuestion && ending.type !== "answer") throw new Error(ending.text);
  return pairs.every((pair) => pair.asExpected);
}

function messagesToWire(this: object, key: string, value: unknown): unknown {
  return key === "messages" && "toolRuns" in this ? messagesAsJson(value as unknown[]) : value;
}

async function diagrams(guardedOnly: boolean) {
  // This model is only drawn, never asked.
  const model = new SafeChatDeepSeek({ apiKey: "unused", configuration: { baseURL: "http://127.0.0.1" } });
  return {
    ...(!guardedOnly && { plain: await plainGraph(model, []).getGraphAsync() }),
    guarded: await createGraph({ model, tools: [] }).getGraphAsync(),
  };
}
