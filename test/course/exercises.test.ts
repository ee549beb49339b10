import * as messages from "@langchain/core/messages";
import { tool } from "@langchain/core/tools";
import * as langgraph from "@langchain/langgraph";
import * as prebuilt from "@langchain/langgraph/prebuilt";
import { transformSync } from "@swc/core";
import * as library from "deepseek-tool-loop";
import * as testing from "deepseek-tool-loop/testing";
import { compileFunction } from "node:vm";
import { z } from "zod";
import { createAssistant } from "../../course/assistant/assistant.ts";
import { judge } from "../../course/judge.ts";
import { exercisesOf } from "../../course/lesson.ts";
import { readLessons } from "../../course/read.ts";
import { ANSWERS } from "./answers.ts";

const IN_SCOPE = { ...messages, ...langgraph, ...prebuilt, ...library, ...testing, tool, z };

function judgeSource(name, source) {
  const { code } = transformSync(source, { jsc: { target: "es2023", parser: { syntax: "typescript" } } });
  const define = compileFunction(`${code.replace("export { };", "")}; return ${name};`, Object.keys(IN_SCOPE));
  return judge(name, define(...Object.values(IN_SCOPE)));
}

describe.each(readLessons("en").flatMap(exercisesOf))("$name", ({ name, code, solution }) => {
  const { right, wrong } = ANSWERS[name];

  test.each([
    ["the solution", solution],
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
    expect(says.en.length).toBeLessThan(350);
  });
});

test("the assistant that learners copy passes lesson 9's check", async () =>
  expect(await judge("createAssistant", createAssistant)).toMatchObject({ passed: true }));
