import { readFileSync } from "node:fs";
import stringWidth from "string-width";
import { SCENARIOS } from "../../src/testing/compare/scenarios.js";
import { calls, serve } from "../helpers.js";
import { ROOT, cli, folderWith } from "../processes.js";
import { expectLine } from "./helpers.js";

test("every scenario does as it declares, with no key", async () => {
  const { code, stdout } = await cli(["compare", "--json"]);
  const comparisons = JSON.parse(stdout);
  expect([code, comparisons.length]).toEqual([0, SCENARIOS.length]);
  const [plain, guarded] = comparisons.find(({ name }) => name === "save-then-load").pairs;
  expect([plain.graph.ending.text, guarded.graph.ending.text]).toEqual([
    "The tool said: nothing",
    "The tool said: the note",
  ]);
});

test("one scenario is shown whole, with its first difference marked and its columns in line", async () => {
  expect((await cli(["compare", "save-then-load"])).stdout).toMatch(
    /≠ tool +#2 load\(\) → the note +│ tool +#2 load\(\) → nothing/,
  );
  const rows = (await cli(["compare", "article"])).stdout.split("\n").filter((line) => line.includes("│"));
  expect(new Set(rows.map((line) => stringWidth(line.split("│")[0]))).size).toBe(1);
});

test("a question is asked once, and a tool with effects runs once", async () => {
  const source = `import { tool } from "@langchain/core/tools";
    import { appendFileSync } from "node:fs";
    export const pay = tool(() => (appendFileSync("log", "paid"), Math.random()), { name: "pay", schema: { type: "object" } });`;
  const cwd = folderWith({ "tools.mjs": source }, { linked: true });
  const { fake } = await serve([calls(["pay"]), "done"]);
  const { code, stdout } = await cli(["compare", "Pay it.", "--tools", "tools.mjs"], {
    cwd,
    env: { DEEPSEEK_BASE_URL: fake.url },
  });
  expect([code, readFileSync(`${cwd}/log`, "utf8"), fake.requests.length]).toEqual([0, "paid", 2]);
  expect(stdout).toContain("Guarded pair: same");
});

test("compare talk.json is refused, and --messages reads the file", async () => {
  const { fake } = await serve(["Hello."]);
  const options = { cwd: folderWith({ "talk.json": '["Hi"]' }), env: { DEEPSEEK_BASE_URL: fake.url } };
  expectLine(await cli(["compare", "talk.json"], options), 2, /Use --messages talk.json/);
  expect((await cli(["compare", "--messages", "talk.json", "--system", "Be brief."], options)).code).toBe(0);
  expect(fake.requests.map(({ messages }) => messages.map(({ content }) => content))).toEqual([["Be brief.", "Hi"]]);
});

test("--html does not take a scenario's name for a file", async () => {
  expectLine(await cli(["compare", "--html", "save-then-load"]), 2, /--html takes the page's file/);
});

test("--loop says what a user would have seen, and which guard is missing", async () => {
  const { code, stdout } = await cli(["compare", "tool-throws", "--loop", `${ROOT}src/tutorial/plain-loop.ts`]);
  expect(code).toBe(1);
  expect(stdout).toContain("A user would see: A crash: The archive is closed.\n  Missing guard: Catch a tool's error");
});

test("a question with no answer is a failure", async () => {
  expect(await cli(["compare", "Who are you?"])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("practice model understands only"),
  });
});

test("--recording compares a user's own tools with no key, once it is recorded", async () => {
  const source = `import { tool } from "@langchain/core/tools";
    export const pay = tool(() => ({ receipt: Math.random() }), { name: "pay", schema: { type: "object" } });`;
  const cwd = folderWith({ "tools.mjs": source }, { linked: true });
  const args = ["compare", "Pay it.", "--tools", "tools.mjs", "--recording", "pay.json", "--mask", "key:receipt"];
  const { fake } = await serve([calls(["pay"]), "Paid."]);
  expect((await cli(args, { cwd, env: { DEEPSEEK_BASE_URL: fake.url, CI: "" } })).code).toBe(0);
  expect(await cli(args, { cwd })).toMatchObject({ code: 0, stdout: expect.stringContaining("Paid.") });
  expect(fake.requests).toHaveLength(2);
});
