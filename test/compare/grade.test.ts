import { runGraph, runManual } from "deepseek-tool-loop";
import { gradeLoop } from "deepseek-tool-loop/testing";
import { compareScenario } from "../../src/compare/our-pairs.js";
import { SCENARIOS } from "../../src/compare/scenarios.js";
import { GUARDS } from "../../src/compare/verdicts.js";
import { FAULTY, rightLoop } from "./loops.js";

const wrongOnes = (grades) =>
  grades.filter(({ verdict }) => verdict !== "right").map(({ scenario, verdict }) => `${scenario}: ${verdict}`);

test.each([
  ["runManual", runManual],
  ["runGraph", runGraph],
  ["a loop with words and limits of its own", rightLoop],
])("%s is right in every scenario", async (_, loop) => {
  const grades = await gradeLoop(loop);
  expect([grades.length, wrongOnes(grades)]).toEqual([SCENARIOS.length, []]);
});

test.each(FAULTY)("a loop that %s is caught in %s as %s", async (_, scenario, verdict, seen, loop) => {
  expect(await gradeLoop(loop, { scenarios: [scenario] })).toMatchObject([
    { scenario, verdict, saw: expect.stringContaining(seen), guard: GUARDS[verdict] },
  ]);
});

test("a loop with one fault is blamed for no other", async () => {
  const [, , , , races] = FAULTY.find(([, , verdict]) => verdict === "calls_race");
  expect(wrongOnes(await gradeLoop(races))).toEqual(["save-then-load: calls_race"]);
});

test("a loop that cannot do the simplest scenario is not graded on the rest", async () => {
  expect(wrongOnes(await gradeLoop(() => new Promise(() => {}), { timeout: 50 }))).toEqual(["article: never_ends"]);
});

test("a wrong scenario or option is refused by name", async () => {
  await expect(gradeLoop(rightLoop, { scenarios: ["artical"] })).rejects.toThrow("No scenario is named artical");
  await expect(gradeLoop(rightLoop, { scenario: "article" })).rejects.toThrow('no option "scenario"');
});

test.each([
  ["article", "differs, because I say so"],
  ["tool-throws", "same"],
])("our plain pair fails %s when it is declared as %j", async (name, plain) => {
  const { pairs } = await compareScenario({ ...SCENARIOS.find((scenario) => scenario.name === name), plain });
  expect(pairs.map(({ asExpected }) => asExpected)).toEqual([false, true]);
});
