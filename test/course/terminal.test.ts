import { appendFileSync, cpSync, mkdirSync, readFileSync, readdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import stringWidth from "string-width";
import { exercisesOf } from "../../course/lesson.ts";
import { readLessons } from "../../course/read.ts";
import { serve } from "../helpers.js";
import { ROOT, TSX, folderWith, node, until } from "../processes.js";

// A copy, so that no test touches a learner's own files.
const clone = folderWith({}, { linked: true });
for (const path of [
  "course",
  "scripts",
  "src",
  "dist",
  "package.json",
  "tsconfig.json",
  "notebooks/shop-server.mjs",
  "notebooks/tsconfig.json",
]) {
  cpSync(join(ROOT, path), join(clone, path), { recursive: true });
}
const inClone = (path) => join(clone, path);
const lesson = (line, env = {}) =>
  node(["scripts/lesson.mjs", ...line.split(" ").filter(Boolean)], {
    cwd: clone,
    env: { LC_ALL: "C", INIT_CWD: clone, ...env },
  });
const LESSONS = readLessons("en");

test("the lessons are listed in the locale's language, unless --lang says otherwise", async () => {
  const runs = await Promise.all([
    lesson(""),
    lesson("", { LC_ALL: "zh_CN.UTF-8" }),
    lesson("--lang en", { LC_ALL: "zh_CN" }),
  ]);
  expect(runs.map(({ stdout }) => stdout.split("\n")[0])).toEqual([
    "1. Define a tool",
    "1. 定义一个工具",
    "1. Define a tool",
  ]);
  expect(runs[0].stdout.match(/^\d\. /gm)).toHaveLength(9);
  expect(await lesson("12")).toMatchObject({ code: 2, stderr: "There is no lesson 12.\n" });
});

test.each(LESSONS)("$slug runs, and its check tells the exercise from the solution", async (each) => {
  const [open, solved] = await Promise.all([lesson(`${each.number} --lang zh`), lesson(`${each.number} --solved`)]);
  expect([open, solved]).toMatchObject([
    { code: 0, stderr: "" },
    { code: 0, stderr: "" },
  ]);
  expect(open.stdout.match(/^✗ 还不对/gm)).toHaveLength(exercisesOf(each).length);
  expect(solved.stdout.match(/^✓ Correct/gm)).toHaveLength(exercisesOf(each).length);
  const prose = open.stdout.split("\n").filter((line) => /^\p{Script=Han}/u.test(line));
  expect(prose.filter((line) => stringWidth(line) > 100)).toEqual([]);
});

test("a reader that leaves early, as head does, causes no error", async () => {
  const running = lesson("1");
  running.child.stdout.once("data", () => running.child.stdout.destroy());
  expect(await running).toMatchObject({ code: 0, stderr: "" });
});

test("the lessons that just ran type-check", async () =>
  expect(await node([join(ROOT, "node_modules/typescript/bin/tsc"), "-p", "notebooks"], { cwd: clone })).toMatchObject({
    code: 0,
    stdout: "",
  }));

test("with an address set, a lesson asks that server, and its check does not", async () => {
  const { fake } = await serve();
  const { code, stdout } = await lesson("4 --solved", { DEEPSEEK_OFFLINE: "", DEEPSEEK_BASE_URL: fake.url });
  expect([code, fake.requests.length]).toEqual([0, 3]);
  expect(stdout).not.toContain("practice model answers");
});

describe("an exercise's own file", () => {
  const file = inClone("notebooks/my-exercise-2-runCall.ts");
  const [{ code: start, solution }] = exercisesOf(LESSONS[1]);
  let made;
  const write = (code) => writeFileSync(file, made.replace(start, code));
  const lineOf = (text) =>
    readFileSync(file, "utf8")
      .split("\n")
      .findIndex((line) => line.includes(text)) + 1;

  test("is made once, and then checked", async () => {
    expect(await lesson("2 --exercise")).toMatchObject({
      code: 1,
      stdout: expect.stringContaining("Made notebooks/my-exercise-2-runCall.ts"),
    });
    made = readFileSync(file, "utf8");
    write(solution);
    expect(await lesson("2 --exercise")).toMatchObject({ code: 0, stdout: expect.stringContaining("✓ Correct") });
    expect(readFileSync(file, "utf8")).toContain(solution);
  });

  test.each([
    ["a wrong name", "tools.find", "toolz.find", "toolz is not defined"],
    ["a syntax error", "tools.find((tool)", "tools.find((tool", 'Expected "\\)"'],
  ])("%s is reported with its line, and no stack", async (_, from, to, message) => {
    write(solution.replace(from, to));
    const { code, stdout, stderr } = await lesson("2 --exercise");
    expect([code, stderr]).toEqual([1, ""]);
    expect(stdout).toMatch(new RegExp(`✗ Not yet: .*${message}.*my-exercise-2-runCall.ts:${lineOf(to)}\\)`));
  });

  test("full-width punctuation gets a hint", async () => {
    write(solution.replace("call);", "call)；"));
    expect((await lesson("2 --exercise --lang zh")).stdout).toMatch(/； 是全角（中文）标点.*半角的 ;/);
  });

  test("is checked at each save, even after an endless loop", async () => {
    write(`console.log("spinning"); for (;;); ${start}`);
    const watching = lesson("2 --watch");
    try {
      await until(() => watching.output.stdout.includes("spinning"));
      write(solution);
      await until(() => watching.output.stdout.includes("Watching"));
      expect(watching.output.stdout).toContain("✓ Correct");
    } finally {
      watching.child.kill();
      await watching;
    }
  });

  test("has hints, one at a time, and then the way to the solution", async () => {
    const [one, two] = await Promise.all([lesson("2 --hint"), lesson("2 --hint 2")]);
    expect(one.stdout).toMatch(/Hint 1[^]*--hint 2\n$/);
    expect(two.stdout).toMatch(/Hint 2[^]*--solved\n$/);
  });
});

describe("a copy of a whole lesson", () => {
  test("is made, and runs; a refused question is one line", async () => {
    await lesson("4 --mine");
    appendFileSync(inClone("notebooks/my-lesson-4.ts"), '\nawait model.invoke("Will it rain?");\n');
    const { code, stdout, stderr } = await lesson("4 --mine");
    expect([code, stdout.match(/^✗/gm).length]).toEqual([1, 2]);
    expect(stderr).toMatch(/^.*The practice model .*--be-the-model.*\n$/);
  });

  test("that was made from the eight-lesson course still runs", async () => {
    cpSync("test/fixtures/saved/my-lesson-3.ts.txt", inClone("notebooks/my-lesson-3.ts"));
    const { code, stdout } = await lesson("3 --mine");
    expect(code).toBe(0);
    expect(stdout).toMatch(/3 × 2 = 6，11 \+ 4 = 15[^]*✗ Not yet/);
  });
});

test("all that the lessons wrote is where Git ignores it", () =>
  expect(readdirSync(inClone("notebooks")).filter((file) => !/^(my-|\.build$)/.test(file))).toEqual([
    "shop-server.mjs",
    "tsconfig.json",
  ]));

test("lesson 9's project holds the package, chats, passes its tests, type-checks, and is never written over", async () => {
  expect(await lesson("9 --project mine")).toMatchObject({ code: 0 });
  const { dependencies } = JSON.parse(readFileSync(inClone("mine/package.json")));
  expect(readdirSync(inClone("mine"))).toContain(dependencies["deepseek-tool-loop"].replace("file:", ""));
  expect(await lesson("9 --project mine")).toMatchObject({ code: 1, stderr: expect.stringContaining("not empty") });

  mkdirSync(inClone("mine/node_modules"));
  symlinkSync(ROOT, inClone("mine/node_modules/deepseek-tool-loop"), "junction");
  const { stdout } = await node([TSX, "main.ts"], { cwd: inClone("mine"), input: "Hello\n7乘8再加5等于多少\n" });
  expect(stdout).toMatch(/^> .*The practice model.*\n> 7 × 8 \+ 5 = 61。\n> $/);
  const jest = await node([join(ROOT, "node_modules/jest/bin/jest.js"), "--ci"], { cwd: inClone("mine") });
  expect(jest).toMatchObject({ code: 0, stderr: expect.stringContaining("2 passed") });
  const tsc = await node([join(ROOT, "node_modules/typescript/bin/tsc"), "--listFiles"], { cwd: inClone("mine") });
  expect(tsc).toMatchObject({ code: 0, stdout: expect.stringContaining("mine/main.ts") });
});
