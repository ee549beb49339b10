import { ChatDeepSeek } from "@langchain/deepseek";
import { runGraph, runManual } from "deepseek-tool-loop";
import { gradeLoop } from "deepseek-tool-loop/testing";
import { compareScenario } from "../../../src/testing/compare/grade.js";
import { SCENARIOS } from "../../../src/testing/compare/scenarios.js";
import { GUARDS } from "../../../src/testing/compare/types.js";
import { FAULTY, loopThatSays, rightLoop } from "./loops.js";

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

const HIDDEN = ["tool-throws: tool_error", "unknown-tool: unknown_tool", "wrong-type: bad_arguments"];
test.each([
  ["a claim of success", () => "Success.", HIDDEN],
  ["a made-up value", () => "42", HIDDEN],
  ["nothing", () => "", HIDDEN],
  ["the error's empty JSON", (error) => JSON.stringify(error), HIDDEN],
  ["the bare reason", (error) => error.message, []],
  ["a failure in Chinese", () => "调用失败", []],
])("a failed call that is answered with %s", async (_, say, expected) => {
  const scenarios = ["tool-throws", "unknown-tool", "wrong-type"];
  expect(wrongOnes(await gradeLoop(loopThatSays(say), { scenarios }))).toEqual(expected);
});

test("a loop that makes its own stock ChatDeepSeek is told to use SafeChatDeepSeek", async () => {
  const loop = (_, tools, messages, settings) => rightLoop(new ChatDeepSeek(settings), tools, messages);
  const [{ verdict, guard }] = await gradeLoop(loop, { scenarios: ["dropped-reasoning"] });
  expect([verdict, guard]).toEqual(["dropped_reasoning", expect.stringContaining("SafeChatDeepSeek")]);
});
