// Runs the stepper's two loops for real, through compareLoops, and notes each step.
import { BaseCallbackHandler } from "@langchain/core/callbacks/base";
import type { BaseMessage } from "@langchain/core/messages";
import { END, START } from "@langchain/langgraph";
import { tool } from "@langchain/core/tools";
import { add, multiply } from "deepseek-tool-loop";
import { type Loop, compareLoops } from "deepseek-tool-loop/testing";
import { SCENARIOS } from "../../../src/testing/compare/scenarios.js";
import type { Drawable } from "../../../src/display/diagram.js";
import type { Job, Outcome } from "../protocol.ts";
import { SIDES } from "../stepper/frames.ts";
import { Execution } from "./execute.ts";
import { IN_SCOPE } from "./modules.ts";
import { Recorder } from "./recorder.ts";

type Written = (...args: unknown[]) => unknown;

interface Graph {
  getGraphAsync(): Promise<Drawable>;
  invoke(input: object, config: object): Promise<{ messages: BaseMessage[] }>;
}

/** Enough to show that a loop never ends, and few enough to step through. */
const ENDLESS_REQUESTS = 20;

const moreTools = [
  tool(({ a, b }) => String(BigInt(a) - BigInt(b)), {
    name: "subtract",
    description: "Subtract b from a.",
    schema: add.schema,
  }),
  tool(({ a, b }) => String(a / b), { name: "divide", description: "Divide a by b.", schema: add.schema }),
];

function traceLoop(written: Written, execution: Execution, recorder: Recorder): Loop {
  return async (model, tools, messages, settings) => {
    recorder.place = { line: 1 };
    recorder.start(messages);
    execution.onStatement = (line, decides) => {
      recorder.see(messages);
      recorder.place = { line };
      if (decides) recorder.add("decide");
    };
    try {
      return await written(
        recorder.watchModel(model, settings),
        tools.map((each) => recorder.watchTool(each)),
        messages,
      );
    } catch (error) {
      recorder.place.line = execution.placeOf(error)?.line ?? recorder.place.line;
      throw error;
    } finally {
      recorder.see(messages);
    }
  };
}

function traceGraph(written: Written, recorder: Recorder): Loop {
  return async (model, tools, messages, settings) => {
    recorder.place = { node: START };
    recorder.start(messages);
    const graph = (await written(
      recorder.watchModel(model, settings),
      tools.map((each) => recorder.watchTool(each)),
    )) as Graph;
    if (typeof graph?.invoke !== "function") return graph;
    const { nodes, edges } = await graph.getGraphAsync();
    recorder.graph = {
      nodes: Object.keys(nodes),
      edges: edges.map(({ source, target, conditional }) => ({ source, target, conditional })),
    };

    const moveTo = (target: string, state: { messages?: unknown }) => {
      const source = recorder.place.node!;
      recorder.see(state.messages);
      const isConditional = edges.some((edge) => edge.source === source && edge.conditional);
      if (source !== START)
        recorder.add(isConditional ? "decide" : "again", { node: undefined, edge: { source, target } });
      recorder.place = { node: target };
    };
    const handler = BaseCallbackHandler.fromMethods({
      handleChainStart(_chain, state, _id, _parent, tags = [], metadata = {}) {
        const node = metadata.langgraph_node as string;
        if (node !== START && tags.some((tag) => tag.startsWith("graph:step:"))) moveTo(node, state);
      },
    });
    const state = await graph.invoke({ messages }, { callbacks: [Object.assign(handler, { awaitHandlers: true })] });
    moveTo(END, state);
    return state;
  };
}

export async function record(job: Extract<Job, { type: "record" }>): Promise<Outcome> {
  Object.assign(globalThis, IN_SCOPE);
  const executions = { manual: new Execution(job.manual), graph: new Execution(job.graph) };
  const written: Written[] = [];
  for (const side of SIDES) {
    try {
      const value = await executions[side].run();
      if (typeof value !== "function")
        throw new TypeError(`${side === "manual" ? "plainLoop" : "plainGraph"} is not a function`);
      written.push(value as Written);
    } catch (error) {
      return { failure: executions[side].failure(error) };
    }
  }

  const [manual, graph] = [new Recorder(), new Recorder()];
  const comparison = await compareLoops({
    ...(job.question === undefined
      ? SCENARIOS.find(({ name }) => name === job.scenario)!.options
      : { tools: () => [multiply, add, ...moreTools], messages: job.question }),
    ...(job.scenario === "never-stops" && { maxRequests: ENDLESS_REQUESTS }),
    manual: traceLoop(written[0]!, executions.manual, manual),
    graph: traceGraph(written[1]!, graph),
  });
  const { difference } = comparison;
  return { recorded: { manual: manual.finish(comparison.manual), graph: graph.finish(comparison.graph), difference } };
}
