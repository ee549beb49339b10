// The command's cases that wait, or that start many processes.
import { execFile } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { promisify } from "node:util";
import { TOOLS, expectLine } from "../cli/helpers.js";
import { serve } from "../helpers.js";
import { CLI, ROOT, cli, folderWith } from "../processes.js";

describe("a failure is one line that says what to do", () => {
  test("a server that has gone", async () => {
    const { fake } = await serve();
    await fake.close();
    expectLine(
      await cli(["ask", "1+1"], { env: { DEEPSEEK_BASE_URL: fake.url } }),
      1,
      /ECONNREFUSED.*Check the network/,
    );
  });
  test.each([
    ["is missing", undefined, /no such file/],
    ["has a syntax error", "export const a = ;", /Unexpected token/],
    ["exports no tool", "export const a = 1;", /exports no tool/],
    ["lacks a package", TOOLS, /npm install @langchain\/core/],
    ["imports a missing file", 'import "./gone.js";', /gone\.js/],
  ])("a tools file that %s", async (_, source, words) => {
    expectLine(
      await cli(["ask", "1+1", "--tools", "t.ts"], { cwd: folderWith(source && { "t.ts": source }) }),
      1,
      words,
    );
  });
  test.each([
    ["no function", "export const a = 1;", /exports no function/],
    ["two functions", "export function a() {}; export function b() {}", /exports a, b. Make the loop its default/],
    ["a graph that is already built", "export default { invoke() {} };", /a graph with its own model/],
  ])("a loop's file with %s", async (_, source, words) => {
    expectLine(await cli(["compare", "--loop", "l.mjs"], { cwd: folderWith({ "l.mjs": source }) }), 1, words);
  });
  test.each([
    [["ask"], /Give a question/],
    [["ask", "talk.json"], /--messages talk.json/],
    [["ask", "-"], /Standard input is empty/],
    [["ask", "-", "--be-the-model"], /cannot both use standard input/],
    [["ask", "--messages", "talk.json"], /holds no open question/],
    [["ask", "1+1", "--tools", "a.ts", "--tools", "b.ts"], /only once/],
    [["compare", "artical"], /article, chain/],
    [["compare", "article", "--system", "Hi"], /--system goes with a question/],
    [["compare", "1+1", "--mask", "date"], /uuid, time/],
    [["compare", "1+1", "--html", "gone/page.html"], /folder is missing/],
  ])("wrong usage: %j", async (args, words) => {
    expectLine(await cli(args, { cwd: folderWith({ "talk.json": '["Hi", ["assistant", "Hello"]]' }) }), 2, words);
  });
});

test("a program that leaves it open and silent is not waited for", async () => {
  const { stdout, stderr } = await promisify(execFile)(process.execPath, [CLI, "ask", "1+1"]);
  expect([stdout, stderr]).toEqual([expect.stringContaining("1 + 1 = 2."), expect.stringContaining("Nothing came")]);
});

describe(".env", () => {
  let server;
  let url;
  beforeAll(async () => {
    server = createServer((request, response) => {
      response.end(
        JSON.stringify({
          choices: [{ message: { content: request.headers.authorization ?? "no key" }, finish_reason: "stop" }],
        }),
      );
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    url = `http://127.0.0.1:${server.address().port}`;
  });
  afterAll(() => server.close());
  const withFile = (text, env) => cli(["ask", "Hi"], { cwd: `${folderWith({ ".env": text, "sub/x": "" })}/sub`, env });

  test.each([
    "DEEPSEEK_BASE_URL=URL_\nDEEPSEEK_API_KEY=file-key",
    "\ufeffDEEPSEEK_API_KEY = \"file-key\" # 我的\r\n\r\nexport DEEPSEEK_BASE_URL='URL_/'\r\n",
  ])("is read from the project's root: %j", async (text) => {
    expect((await withFile(text.replace("URL_", url))).stdout).toBe("Bearer file-key\n");
  });

  test("its address never gets the shell's key", async () => {
    const { stdout, stderr } = await withFile(`DEEPSEEK_BASE_URL=${url}`, { DEEPSEEK_API_KEY: "shell-key" });
    expect([stdout, stderr]).toEqual(["no key\n", expect.stringContaining("shell's key is not sent")]);
  });

  test.each([
    ["not UTF-8", Buffer.from("\ufeffDEEPSEEK_API_KEY=k", "utf16le")],
    ["Write it as DEEPSEEK_API_KEY=value", "set DEEPSEEK_API_KEY=k"],
  ])("one that cannot be read is refused: %s", async (cause, text) => {
    expect(await withFile(text)).toMatchObject({ code: 1, stderr: expect.stringContaining(cause) });
  });
});

describe("compare --loop", () => {
  const grade = async (files, ...args) => {
    const { code, stdout } = await cli(["compare", "--json", ...args], { cwd: folderWith(files, { linked: true }) });
    return { code, pairs: JSON.parse(stdout).map(({ pairs }) => pairs[0]) };
  };

  test("passes runManual on every scenario", async () => {
    const source = `export { runManual as default } from "${ROOT}dist/esm/index.js";`;
    const { code, pairs } = await grade({ "loop.mjs": source }, "--loop", "loop.mjs");
    const outcomes = pairs.map(({ grades, difference }) => [grades.manual.verdict, difference]);
    expect([code, outcomes]).toEqual([0, Array.from({ length: 16 }, () => ["right", null])]);
  });

  test.each([
    ["swapped-ids", "swapped_ids"],
    ["dropped-reasoning", "dropped_reasoning"],
    ["never-stops", "no_round_limit"],
    ["tool-throws", "tool_error"],
    ["save-then-load", "calls_race"],
  ])("catches the faulty loop of %s as %s", async (scenario, verdict) => {
    const source = `import { FAULTY } from "${ROOT}test/testing/compare/loops.ts";
      export default FAULTY.find((each) => each[2] === "${verdict}")[4];`;
    const { code, pairs } = await grade({ "loop.ts": source }, scenario, "--loop", "loop.ts");
    expect([code, pairs[0].grades.manual.verdict]).toEqual([1, verdict]);
  });

  test.each([
    ["spins", "() => { for (;;); }", "never_ends"],
    ["spins on promises", "async () => { for (;;) await 0; }", "never_ends"],
    ["never resolves", "() => new Promise(() => {})", "never_ends"],
    ["exits", "() => process.exit(0)", "crashed"],
    [
      "throws where nothing catches it",
      "() => new Promise((done) => { setTimeout(() => x.y); setTimeout(done, 50, []); })",
      "crashed",
    ],
  ])("a loop that %s is a verdict, and not a hang", async (_, loop, verdict) => {
    const { code, pairs } = await grade(
      { "l.cjs": `module.exports = ${loop};` },
      "--loop",
      "l.cjs",
      "--timeout",
      "500",
    );
    expect([code, pairs.map(({ grades }) => grades.manual.verdict)]).toEqual([1, [verdict]]);
  });

  test("--graph replaces the other side, here with createAgent, which logs", async () => {
    const source = `import { createAgent } from "langchain";
      export default (model: any, tools: any[]) => (console.log("noise"), createAgent({ model, tools }));`;
    expect(await grade({ "agent.ts": source }, "save-then-load", "--graph", "agent.ts")).toMatchObject({
      code: 1,
      pairs: [
        { grades: { graph: { verdict: "calls_race" } }, manual: { ending: { text: "The tool said: the note" } } },
      ],
    });
  });

  test("with a question, it compares, and --mask hides an id in the prompt", async () => {
    const source = `import { runManual } from "${ROOT}dist/esm/index.js";
      export default (model, tools, messages) => runManual({ model, tools, messages, system: crypto.randomUUID() });`;
    const args = [{ "l.mjs": source }, "1+2", "--loop", "l.mjs", "--graph", "l.mjs"];
    expect(await grade(...args)).toMatchObject({ code: 1, pairs: [{ difference: { in: "requests" } }] });
    expect(await grade(...args, "--mask", "uuid")).toMatchObject({ code: 0, pairs: [{ difference: null }] });
  });
});
