import { runGraph } from "../loops/graph/run-graph.js";
import { runManual } from "../loops/manual.js";
import { plainGraph } from "../tutorial/plain-graph.js";
import { plainLoop } from "../tutorial/plain-loop.js";
import { compareLoops } from "./compare-loops.js";
import type { Pair, Report } from "./report.js";
import type { Scenario } from "./scenarios.js";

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
