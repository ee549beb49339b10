import { type Comparison, type Difference, type Pair, type Side, describeEnding } from "../display/comparison.js";
import type { Endpoint } from "../endpoint.js";
import { firstDifference } from "../messages/format.js";
import { type Exchange, recordFrom } from "../offline/recording.js";
import { excerpt, firstJsonDifference } from "../support/json.js";
import { type Tool, isAsyncGenerator, isReadOnly, wrapFunction } from "../tools/wrap.js";
import { LOOPS, observe } from "./observe.js";
import { type Scenario, arithmetic } from "./scenarios.js";

export async function compareScenario(scenario: Scenario): Promise<Comparison> {
  const { name, about, question, script, tools = arithmetic } = scenario;
  const pairs: Pair[] = [];
  for (const kind of ["plain", "guarded"] as const) {
    const manual = await observe(LOOPS[kind].manual, { question, tools: tools(), server: { script } });
    const graph = await observe(LOOPS[kind].graph, { question, tools: tools(), server: { script } });
    const expected = kind === "plain" ? scenario.plain : "same";
    pairs.push(judge({ kind, manual, graph, expected }, "end"));
  }
  return { name, about, pairs };
}

/** Asks the model in the manual loop, and replays its replies to the graph. */
export async function compareQuestion(question: string, given: Tool[], { settings }: Endpoint): Promise<Comparison> {
  const tools = given.map((tool) => (isReadOnly(tool) ? tool : oncePerCall(tool)));
  const models = [settings.model];
  const exchanges: Exchange[] = [];
  const record = recordFrom({ baseURL: settings.configuration.baseURL, apiKey: settings.apiKey }, exchanges);
  const manual = await observe(LOOPS.guarded.manual, { question, tools, server: { models, script: record } });
  // The graph meets the same failures, but need not wait them out again.
  const script = exchanges.map(({ reply }) => ({ ...reply, headers: {} }));
  const graph = await observe(LOOPS.guarded.graph, {
    question,
    tools,
    server: { models, script },
    model: { retryDelay: 0 },
  });
  // Real tools that run together may finish in either order.
  return {
    name: "Your question",
    about: question,
    pairs: [judge({ kind: "guarded", manual, graph, expected: "same" }, "start")],
  };
}

/** A tool with effects runs for the first loop. The second gets the same outcome. */
function oncePerCall(tool: Tool): Tool {
  const outcomes = new Map<unknown, Promise<unknown>>();
  const toEnd = async (run: () => unknown) => {
    const returned = await run();
    if (!isAsyncGenerator(returned)) return returned;
    for (;;) {
      const { done, value } = await returned.next();
      if (done) return value;
    }
  };
  return wrapFunction(tool, (run, { id }) => {
    if (!outcomes.has(id)) outcomes.set(id, toEnd(run));
    return outcomes.get(id);
  });
}

function judge(pair: Omit<Pair, "difference" | "asExpected">, orderBy: "start" | "end"): Pair {
  const difference = findDifference(pair.manual, pair.graph, orderBy);
  return { ...pair, difference, asExpected: (pair.expected === "same") === (difference === null) };
}

function findDifference(manual: Side, graph: Side, orderBy: "start" | "end"): Difference | null {
  const message = firstDifference(manual.messages, graph.messages, { reasoning: true });
  if (message)
    return { in: "messages", index: message.index, manual: excerpt(message.left), graph: excerpt(message.right) };

  const request = firstJsonDifference(manual.requests, graph.requests);
  if (request) {
    const [left, right] = [request.left, request.right].map((value) => `${request.path}: ${excerpt(value)}`);
    return { in: "requests", index: Number.parseInt(request.path.slice(1)), manual: left!, graph: right! };
  }

  const order = ({ toolRuns }: Side) => {
    const sorted = toolRuns.toSorted((a, b) => (a[orderBy] ?? Infinity) - (b[orderBy] ?? Infinity));
    return `${orderBy === "end" ? "finished" : "started"}: ${sorted.map((run) => run.name).join(", ")}`;
  };
  for (const [aspect, describe] of [
    ["tools", order],
    ["ending", describeEnding],
  ] as const) {
    if (describe(manual) !== describe(graph)) return { in: aspect, manual: describe(manual), graph: describe(graph) };
  }
  return null;
}
