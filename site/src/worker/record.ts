// Runs the stepper's two loops for real, through compareLoops, and notes each step.
import { tool } from "@langchain/core/tools";
import { compareLoops } from "deepseek-tool-loop/testing";
import { z } from "zod";
import { SCENARIOS } from "../../../src/testing/compare/scenarios.js";
import type { Job, Outcome } from "../protocol.ts";
import { FUNCTIONS, SIDES } from "../stepper/frames.ts";
import { Execution } from "./execute.ts";
import { IN_SCOPE } from "./modules.ts";
import { Recorder } from "./recorder.ts";
import { traceGraph } from "./trace-graph.ts";
import { type Written, traceLoop } from "./trace-loop.ts";

/** Enough to show that a loop never ends, and few enough to step through. */
const ENDLESS_REQUESTS = 20;

// A quotient can be a fraction, and any of the four may be given it next.
const operand = z.number().min(Number.MIN_SAFE_INTEGER).max(Number.MAX_SAFE_INTEGER);
const schema = z.object({ a: operand, b: operand });

/** Whole numbers are computed exactly, at any size. */
function exactTool(name: string, description: string, compute: (a: number, b: number) => number) {
  const widen = (value: number) => BigInt(value) as unknown as number;
  const run = ({ a, b }: z.infer<typeof schema>) =>
    String(Number.isInteger(a) && Number.isInteger(b) ? compute(widen(a), widen(b)) : compute(a, b));
  return tool(run, { name, description, schema });
}

const arithmeticTools = () => [
  exactTool("multiply", "Multiply a by b.", (a, b) => a * b),
  exactTool("add", "Add a and b.", (a, b) => a + b),
  exactTool("subtract", "Subtract b from a.", (a, b) => a - b),
  tool(({ a, b }) => String(a / b), { name: "divide", description: "Divide a by b.", schema }),
];

export async function record(job: Extract<Job, { type: "record" }>): Promise<Outcome> {
  Object.assign(globalThis, IN_SCOPE);
  const executions = { manual: new Execution(job.manual), graph: new Execution(job.graph) };
  const written: Written[] = [];
  for (const side of SIDES) {
    try {
      const value = await executions[side].run();
      if (typeof value !== "function")
        return { failure: { message: `TypeError: ${FUNCTIONS[side]} is not a function` } };
      written.push(value as Written);
    } catch (error) {
      return { failure: executions[side].failure(error) };
    }
  }

  const [manual, graph] = [new Recorder(), new Recorder()];
  const comparison = await compareLoops({
    ...(job.question === undefined
      ? SCENARIOS.find(({ name }) => name === job.scenario)!.options
      : { tools: arithmeticTools, messages: job.question }),
    ...(job.scenario === "never-stops" && { maxRequests: ENDLESS_REQUESTS }),
    manual: traceLoop(written[0]!, executions.manual, manual),
    graph: traceGraph(written[1]!, executions.graph, graph),
  });
  const { difference } = comparison;
  return { recorded: { manual: manual.finish(comparison.manual), graph: graph.finish(comparison.graph), difference } };
}
