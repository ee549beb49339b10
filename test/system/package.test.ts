import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { serve } from "../helpers.js";
import { ROOT, execute, folderWith } from "../processes.js";

const TEN_MINUTES = 600_000;
const IMPORTS = `import { SafeChatDeepSeek, runManual, runGraph, add, multiply } from "deepseek-tool-loop";
import { startFakeDeepSeek, messageSerializer, compareLoops } from "deepseek-tool-loop/testing";`;

const EXAMPLE = `${IMPORTS}
process.env.DEEPSEEK_BASE_URL = (await startFakeDeepSeek()).url;
const model = new SafeChatDeepSeek();
const { answer } = await runManual({ model, tools: [multiply, add], messages: "3乘2等于多少？" });
console.log(answer);`;

const SNAPSHOT_TEST = `test("five messages", async () => {
  const fake = await startFakeDeepSeek();
  const options = { model: new SafeChatDeepSeek(fake.settings), tools: [multiply, add], messages: "3乘2等于多少？11加4等于多少?" };
  const { messages } = await (process.env.LOOP === "graph" ? runGraph : runManual)(options);
  await fake.close();
  expect(messages).toMatchSnapshot();
});`;

const TYPED = `${IMPORTS}
import "deepseek-tool-loop/jest";
import { expect } from "@jest/globals";
export async function typed(model: SafeChatDeepSeek) {
  const { messages } = await runManual({ model, tools: [add], messages: "1+1" });
  await model.invoke("Hi", { thinking: false, reasoningEffort: "max" });
  expect(messages).toBeValidHistory();
  expect(messages[1]).toHaveToolCallCount(1);
  await compareLoops({ manual: runManual, graph: (model, tools, messages) => runGraph({ model, tools, messages }), tools: [add], messages });
  // @ts-expect-error: the matchers have real types
  expect(messages).toBeSameConversation(7);
}`;

async function succeed(cwd, program, args, env) {
  const { code, stdout, stderr } = await execute(program, args, { cwd, env });
  if (code !== 0) throw new Error(`${program} ${args.join(" ")} failed:\n${stdout}${stderr}`);
  return stdout;
}

async function expectCommandAndExample(project) {
  expect(await succeed(project, "npx", ["--no", "deepseek-tool-loop", "ask", "(12+30)*2"])).toContain("= 84");
  expect(await succeed(project, "node", ["example.mjs"])).toBe("3 × 2 = 6。\n");
}

test(
  "installed from a git URL, the command and the example work",
  async () => {
    const project = folderWith({ "example.mjs": EXAMPLE });
    await succeed(project, "npm", ["install", `git+${pathToFileURL(ROOT).href}`]);
    await expectCommandAndExample(project);
  },
  TEN_MINUTES,
);

const GUIDE = readFileSync(join(ROOT, "docs/testing.md"), "utf8");
/** The guide's test files, by the name in their first line, and its two Jest settings. */
const FILES = Object.fromEntries(
  [...GUIDE.matchAll(/^```[jt]s\n\/\/ (\S+)\n([^]*?)^```/gm)].map(([, name, code]) => [name, code]),
);
const [PLAIN, WITH_TYPESCRIPT] = [...GUIDE.matchAll(/^```json\n(.*)\n```/gm)].map(([, json]) => JSON.parse(json));
const JEST = "node_modules/jest/bin/jest.js";

describe("installed from npm pack", () => {
  let project;
  const read = (file) => readFileSync(join(project, file), "utf8");
  function write(files) {
    for (const [name, text] of Object.entries(files)) {
      mkdirSync(dirname(join(project, name)), { recursive: true });
      writeFileSync(join(project, name), text);
    }
  }
  function configure(settings) {
    const { dependencies } = JSON.parse(read("package.json"));
    write({ "package.json": JSON.stringify({ dependencies, ...settings }) });
  }
  /** Jest's report. It writes no new snapshot where CI is set, as a user's machine would. */
  const jest = async (args, { flags = [], env } = {}) =>
    (await execute("node", [...flags, JEST, ...args], { cwd: project, env: { CI: "false", ...env } })).stderr;

  beforeAll(async () => {
    project = folderWith({
      "example.mjs": EXAMPLE,
      "vite.test.mjs": `${IMPORTS}\nimport { test, expect } from "vitest";\nexpect.addSnapshotSerializer(messageSerializer);\n${SNAPSHOT_TEST}`,
      "typed.cts": TYPED,
      "typed.mts": TYPED,
      ...FILES,
    });
    // From a clone, since packing builds anew and other tests are using dist/.
    const clone = join(folderWith(), "clone");
    await succeed(ROOT, "git", ["clone", ".", clone]);
    await succeed(clone, "ln", ["-s", join(ROOT, "node_modules")]);
    const tarball = (await succeed(clone, "npm", ["pack", "--silent"])).trim().split("\n").at(-1);
    const tools = ["jest@30", "jest-environment-jsdom@30", "@swc/jest", "@swc/core", "vitest@3", "@types/node@20"];
    await succeed(project, "npm", ["install", join(clone, tarball), ...tools]);
  }, TEN_MINUTES);

  test("the command and the example work", () => expectCommandAndExample(project));

  test.each([
    ["CommonJS", "first.test.cjs", PLAIN, []],
    ["ES modules", "first.test.mjs", PLAIN, ["--experimental-vm-modules"]],
    ["TypeScript", "first.test.ts", WITH_TYPESCRIPT, []],
    ["TypeScript, with type: module", "first.test.ts", { ...WITH_TYPESCRIPT, type: "module" }, []],
  ])("following docs/testing.md alone, the first snapshot test passes in %s", async (_, file, settings, flags) => {
    configure(settings);
    expect(await jest([file], { flags })).toMatch(/Tests: +1 passed/);
    expect(await jest([file, "--ci"], { flags })).toMatch(/Snapshots: +1 passed/);
    const snapshot = file.endsWith(".ts") ? read(file) : read(`__snapshots__/${file}.snap`);
    expect(snapshot).toContain('tool #1 multiply: "6"');
  });

  test("in Vitest, one loop writes a short snapshot that the other matches", async () => {
    const vitest = ["node_modules/vitest/vitest.mjs", "run", "vite.test.mjs"];
    await succeed(project, "node", [...vitest, "-u"]);
    await succeed(project, "node", vitest, { LOOP: "graph", CI: "true" });
    const snapshot = read("__snapshots__/vite.test.mjs.snap");
    expect(snapshot).toContain('tool #2 add: "15"');
    expect(snapshot.split("\n").length).toBeLessThanOrEqual(20);
  });

  test(
    "a suite with a dated prompt, UUIDs and times passes twice on two workers, and fails on a real change",
    async () => {
      const answer = ({ messages }) => {
        const { role, name, content } = messages.at(-1);
        if (role === "user") return { calls: [{ name: "order", args: { item: "teapot" } }] };
        return name === "order" ? { calls: [{ name: "ship", args: { id: JSON.parse(content).id } }] } : content;
      };
      const recorded = FILES["orders.test.cjs"];
      const scripted = recorded.replace(/\{ recording: .* \}/, () => `{ script: ${answer} }`);
      const suite = (change = (code) => code) =>
        write({ "suite/a/orders.test.cjs": change(recorded), "suite/b/orders.test.cjs": change(scripted) });
      // Without a cache Jest does not know that the tests are quick, and so it does use both workers.
      const run = (env) => jest(["suite/", "--maxWorkers=2", "--no-cache"], { env });
      const { fake } = await serve(answer);
      configure(PLAIN);
      suite();
      expect(await run({ DEEPSEEK_BASE_URL: fake.url })).toMatch(/Snapshots: +2 written/);

      const tomorrow = "Date = class extends Date { constructor(...at) { super(at[0] ?? Date.now() + 864e5); } };\n";
      for (const prefix of ["", tomorrow]) {
        suite((code) => code.replace("const mask", `${prefix}const mask`));
        expect(await run({ CI: "true" })).toMatch(/Snapshots: +2 passed/);
      }
      expect(fake.requests).toHaveLength(3);

      suite((code) => code.replace("price: 12", "price: 13"));
      const report = await run({ CI: "true" });
      expect(report).toMatch(/Tests: +2 failed/);
      expect(report).toMatch(/at messages\[3\]\.content:\s+- recorded: .*<uuid 1>.*:12,.*\s+\+ received: .*:13,/);
      expect(report).toMatch(/- +tool #1 order: .*<uuid 1>.*:12,.*\s+\+ +tool #1 order: .*:13,/);
    },
    TEN_MINUTES,
  );

  test("the setup line loads under jsdom, and loads LangChain only for a test that uses its matchers", async () => {
    configure(PLAIN);
    write({
      "setup/dom.test.cjs": `/** @jest-environment jsdom */
        test("a page", () => {
          expect([{ role: "user", content: document.title + "Hi" }]).toBeValidHistory();
          expect(require("deepseek-tool-loop/testing").formatMessages(["Hi"])).toBe('user: "Hi"');
        });`,
      "setup/lazy.test.cjs": `const isLoaded = () => Object.keys(require.cache).some((path) => path.includes("@langchain"));
        test("a matcher", () => {
          expect(isLoaded()).toBe(false);
          expect("text").not.toBeAIMessage();
          expect(isLoaded()).toBe(true);
        });`,
      "setup/module.test.mjs": `import { AIMessage } from "@langchain/core/messages";
        test("a matcher", () => expect(new AIMessage("Hi")).toBeAIMessage("Hi"));`,
    });
    expect(await jest(["setup/"], { flags: ["--experimental-vm-modules"] })).toMatch(/Tests: +3 passed, 3 total/);
  });

  test("compareLoops runs in a CommonJS test", async () => {
    configure(PLAIN);
    write({
      "loops.test.cjs": `const { add } = require("deepseek-tool-loop");
        const { compareLoops } = require("deepseek-tool-loop/testing");
        test("same", async () => expect((await compareLoops({ tools: [add], messages: "1+2" })).difference).toBeNull());`,
    });
    expect(await jest(["loops.test.cjs"])).toMatch(/Tests: +1 passed/);
  });

  test("the types hold in CommonJS and in ESM", async () => {
    const flags = ["--noEmit", "--strict", "--skipLibCheck", "--module", "nodenext", "typed.cts", "typed.mts"];
    expect(await succeed(project, "node", [join(ROOT, "node_modules/typescript/bin/tsc"), ...flags])).toBe("");
  });
});

test("a build never takes a file of dist/ away from a program that is reading it", async () => {
  const clone = join(folderWith(), "clone");
  await execute("git", ["clone", ROOT, clone]);
  await execute("ln", ["-s", join(ROOT, "node_modules")], { cwd: clone });
  const build = () => execute("npm", ["run", "build"], { cwd: clone });
  await build();
  const seen = new Set();
  const watcher = setInterval(() => seen.add(existsSync(join(clone, "dist/esm/index.js"))), 5);
  expect([(await build().finally(() => clearInterval(watcher))).code, seen]).toEqual([0, new Set([true])]);
});
