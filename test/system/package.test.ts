import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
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

const TYPED_FOR_VITEST = `import { messageMatchers } from "deepseek-tool-loop/testing";
import { expect } from "vitest";
expect.extend(messageMatchers);
expect([]).toBeValidHistory();
expect({}).not.toBehaveAlike();
// @ts-expect-error: the matchers have real types
expect([]).toBeSameConversation(7);`;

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

const readOwn = (file) => readFileSync(join(ROOT, file), "utf8");
/** A page's files, by the name in their first line. */
const filesOf = (page) =>
  Object.fromEntries([...page.matchAll(/^```[jt]s\n\/\/ (\S+)\n([^]*?)^```/gm)].map(([, name, code]) => [name, code]));
const GUIDE = readOwn("docs/testing.md");
const FILES = filesOf(GUIDE);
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
      "vitest.mts": TYPED_FOR_VITEST,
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
      expect(report).toMatch(/at messages\[3\]\.content[^]*- recorded: .*12.*\s+\+ received: .*13/);
      expect(report).toMatch(/- +tool #1 order: .*<uuid 1>.*: 12,.*\s+\+ +tool #1 order: .*: 13,/);
    },
    TEN_MINUTES,
  );

  test("the guide's examples for a tool of your own, a frozen clock and for node:test pass", async () => {
    configure(PLAIN);
    expect(await jest(["rooms.test.cjs"])).toMatch(/Snapshots: +1 written/);
    expect(await jest(["rooms.test.cjs", "--ci"])).toMatch(/Snapshots: +1 passed/);
    expect(await jest(["clock.test.cjs"])).toMatch(/Tests: +1 passed/);
    expect(await succeed(project, "node", ["--test", "plain.node.mjs"])).toMatch(/pass 1/);
  });

  test(
    "each step of 'Move your loop to LangGraph' shows what the page says",
    async () => {
      const page = readOwn("docs/move-to-langgraph.md");
      const { options, ...files } = filesOf(page);
      const [messages, request, harmless, real] = [...page.matchAll(/^```text\n([^]*?)^```/gm)].map(([, text]) => text);
      const unindented = (text) => text.replace(/^ +/gm, "");
      const expectToShow = (output, text) => expect(unindented(output)).toContain(unindented(text));
      const compare = (code) => (write({ "compare.test.cjs": code }), jest(["compare.test.cjs"]));
      configure(PLAIN);
      write(files);

      await succeed(project, "node", ["record.cjs"]);
      expect(await jest(["billing"])).toMatch(/Snapshots: +2 written/);
      expect(await jest(["billing", "--ci"])).toMatch(/Snapshots: +2 passed/);
      for (const text of [messages, request]) expectToShow(read("__snapshots__/billing.test.cjs.snap"), text);
      expectToShow(await compare(files["compare.test.cjs"]), harmless);
      const waived = files["compare.test.cjs"].replace("recording, mask", `recording, mask, ${options}`);
      expectToShow(await compare(waived), real);
      expect(await compare(waived.replace("./graph.cjs", "./ordered-graph.cjs"))).toMatch(/Tests: +1 passed/);

      write({ "billing.cjs": files["billing.cjs"].replace("in cents", "in fen") });
      expect(await jest(["billing", "--ci"])).toMatch(/Snapshots: +1 failed, 1 passed/);
    },
    TEN_MINUTES,
  );

  test("jest -u moves snapshots of version 1, in a file and inline, and changes no value", async () => {
    const before = {
      "old.test.cjs": readOwn("test/fixtures/saved/snapshot-v1.test.cjs.txt"),
      "__snapshots__/old.test.cjs.snap": readOwn("test/fixtures/saved/snapshot-v1.snap.txt"),
    };
    configure(PLAIN);
    write(before);
    expect(await jest(["old.test.cjs", "-u"])).toMatch(/Snapshots: +3 updated/);
    expect(await jest(["old.test.cjs", "--ci"])).toMatch(/Snapshots: +3 passed/);
    const withDataAsText = (text) =>
      text.replace(/(?<=tool #\d look: )(\{\n[^]*?\n +\}|[[{].*)/g, (data) => {
        const json = JSON.stringify(JSON.parse(data.replaceAll("\\\\", "\\")));
        return JSON.stringify(json).replaceAll("\\", "\\\\");
      });
    for (const [file, text] of Object.entries(before)) {
      expect(withDataAsText(read(file))).toBe(text.replace(/<time \d>/g, "<time>"));
    }
  });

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

  test("the types hold in CommonJS, in ESM and under Vitest", async () => {
    const flags = [
      "--noEmit",
      "--strict",
      "--skipLibCheck",
      "--module",
      "nodenext",
      "typed.cts",
      "typed.mts",
      "vitest.mts",
    ];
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
