import * as messages from "@langchain/core/messages";
import { tool } from "@langchain/core/tools";
import * as langgraph from "@langchain/langgraph";
import * as prebuilt from "@langchain/langgraph/prebuilt";
import { transformSync } from "@swc/core";
import * as library from "deepseek-tool-loop";
import * as testing from "deepseek-tool-loop/testing";
import { compileFunction } from "node:vm";
import { z } from "zod";
import { judge } from "../../course/judge.ts";
import { exercisesOf } from "../../course/lesson.ts";
import { readLessons } from "../../course/read.ts";

export const EXERCISES = readLessons("en").flatMap(exercisesOf);

// A lesson has a `model` of its own, which a learner may use by mistake.
const model = new library.SafeChatDeepSeek((await testing.startFakeDeepSeek({ inProcess: true })).settings);

// A run that an answer forgets to await must not outlive the test, or end it with a rejection.
class SafeChatDeepSeek extends library.SafeChatDeepSeek {
  constructor(fields) {
    super({ ...fields, retryDelay: 0 });
  }
}
function runManual(...args) {
  const running = library.runManual(...args);
  running.catch(() => {});
  return running;
}
const IN_SCOPE = {
  ...messages,
  ...langgraph,
  ...prebuilt,
  ...library,
  ...testing,
  SafeChatDeepSeek,
  runManual,
  tool,
  z,
  model,
};

const toJavaScript = (source) =>
  transformSync(source, { jsc: { target: "es2023", parser: { syntax: "typescript" } } }).code.replace(
    "export { };",
    "",
  );

export const define = (name, source) =>
  compileFunction(
    `"use strict"; ${toJavaScript(source)}; return ${name};`,
    Object.keys(IN_SCOPE),
  )(...Object.values(IN_SCOPE));

export const judgeSource = (name, source) => judge(name, define(name, source));
