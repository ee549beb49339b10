import { createAssistant } from "../../course/assistant/assistant.ts";
import { judge } from "../../course/judge.ts";
import { exercisesOf } from "../../course/lesson.ts";
import { explained } from "../../course/meanings.ts";
import { readLessons } from "../../course/read.ts";
import { ANSWERS } from "./answers.ts";
import { COMMON_MISTAKES } from "./common-mistakes.ts";
import { EXERCISES, define, judgeSource } from "./judging.ts";

const solutionOf = (name, language = "en") =>
  readLessons(language)
    .flatMap(exercisesOf)
    .find((each) => each.name === name).solution;

describe.each(EXERCISES)("$name", ({ name, code, solution }) => {
  const { right, wrong } = ANSWERS[name];

  test.each([
    ["the solution", solution],
    ["the Chinese solution", solutionOf(name, "zh")],
    ["a different right answer", right],
  ])("%s passes", async (_, source) => expect((await judgeSource(name, source)).says.en).toMatch(/^✓ Correct/));

  test("the code that it starts from does not pass", async () =>
    expect(await judgeSource(name, code)).toMatchObject({ passed: false }));

  test.each([undefined, null, 42, "text", {}])("%j, which is no answer at all, gets a plain sentence", async (value) =>
    expect((await judge(name, value)).says.en).toMatch(/^✗ Not yet: \w+ (must be a function|is not a tool)/),
  );

  test.each(Object.entries(wrong))("%s is named as the mistake", async (_, [change, expected]) => {
    const source = typeof change === "string" ? change : solution.replace(...change);
    expect(source).not.toBe(solution);
    const { passed, says } = await judgeSource(name, source);
    expect({ passed, ...says }).toEqual({
      passed: false,
      en: expect.stringMatching(expected),
      zh: expect.stringMatching(/^✗ 还不对：[^]*\p{Script=Han}/u),
    });
    expect(says.en.split("\n")[0].length).toBeLessThan(220);
  });
});

test("the assistant that learners copy passes lesson 9's check", async () =>
  expect(await judge("createAssistant", createAssistant)).toMatchObject({ passed: true }));

test("each common mistake of a lesson is among the wrong answers, or cannot be made in an exercise", () => {
  const prose = readLessons("en").flatMap(({ cells }) => cells.map(({ markdown = "" }) => markdown));
  const lists = prose.flatMap((text) => text.match(/^## Common mistakes\n\n(- .*\n?)+/m)?.[0] ?? []);
  expect(lists.flatMap((list) => list.match(/(?<=^- \*\*).*?(?=\*\*)/gm))).toEqual(Object.keys(COMMON_MISTAKES));
  for (const [name, ...answers] of Object.values(COMMON_MISTAKES).filter(Array.isArray)) {
    expect(Object.keys(ANSWERS[name].wrong)).toEqual(expect.arrayContaining(answers));
  }
});

test.each([
  ["subtract", /(from: .*)\n(.*take: .*)/, "$2 $1"],
  [
    "subtract",
    /[^]*/,
    'const subtract = tool(({ a, b }) => a - b, { name: "subtract", description: "a - b", schema: z.object({ b: z.int().describe("How much goes"), a: z.int().describe("What there was") }) });',
  ],
  ["loop", "invoke(messages)", 'invoke([new SystemMessage("Be brief."), ...messages])'],
  [
    "loop",
    "await selected.invoke(call)",
    '{ role: "tool", tool_call_id: call.id, content: (await selected.invoke(call)).content }',
  ],
  [
    "loop",
    /for \(const call of reply.tool_calls\) (\{[^}]*\})/,
    "await Promise.all(reply.tool_calls.map(async (call) => $1));",
  ],
  ["loop", /const llmWithTools[^]*/, "return (await runManual({ model: llm, tools, messages })).messages; }"],
  [
    "loop",
    /const reply = .*/,
    "let reply; for await (const chunk of await llmWithTools.stream(messages)) reply = reply?.concat(chunk) ?? chunk;",
  ],
  ["buildGraph", /const llmWithTools[^]*/, "return createGraph({ model: llm, tools }); }"],
  ["createAssistant", "runManual", "runGraph"],
])("%s is still right with %s as %s", async (name, from, to) => {
  const source = solutionOf(name).replace(from, to);
  expect(source).not.toBe(solutionOf(name));
  expect((await judgeSource(name, source)).says.en).toMatch(/^✓/);
});

test("a check says the same when it is run again on an answer that keeps state", async () => {
  const answer = define(
    "createAssistant",
    solutionOf("createAssistant").replace(/^([^]*)(const histories.*)/, "$2 $1"),
  );
  for (let run = 0; run < 2; run++)
    expect((await judge("createAssistant", answer)).says.en).toContain("inside createAssistant");
});

test("an English error in Chinese advice keeps its words, and gains its meaning", async () => {
  const { says } = await judgeSource("loop", solutionOf("loop").replace("tools.find", "toolz.find"));
  expect(says.zh).toMatch(/toolz is not defined[^]*名字 toolz 没有定义/);
  expect(explained("toolz is not defined", "en")).toBe("toolz is not defined");
});
