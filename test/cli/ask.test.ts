import stringWidth from "string-width";
import { parseTypedCall } from "../../src/cli/be-the-model.js";
import { calls, serve } from "../helpers.js";
import { cli, folderWith, until } from "../processes.js";
import { TOOLS, expectLine } from "./helpers.js";

async function askServer(script, args = [], { env, ...options } = {}) {
  const { fake } = await serve(script);
  return { fake, ...(await cli(["ask", "Hi", ...args], { ...options, env: { DEEPSEEK_BASE_URL: fake.url, ...env } })) };
}

test.each(["manual", "graph"])("a nested question takes two rounds on %s", async (engine) => {
  const { code, stdout, stderr } = await cli(["ask", "(12+30)*2", "--offline", "--json", "--engine", engine], {
    env: { DEEPSEEK_API_KEY: "unused" },
  });
  const { answer, messages, usage } = JSON.parse(stdout);
  expect([code, answer, usage]).toEqual([0, "(12 + 30) × 2 = 84.", null]);
  expect(messages.map(({ role }) => role)).toEqual(["user", "assistant", "tool", "assistant", "tool", "assistant"]);
  expect(stderr).toContain("Practice model");
});

test.each([
  ["tools.ts", `${TOOLS}\nexport const unused: number = 1;`],
  ["tools.mjs", `${TOOLS}\nexport default [weather];`],
])("%s supplies the tools; Chinese lines up, and control codes stay text", async (file, source) => {
  const usage = { prompt_tokens: 9, completion_tokens: 2, prompt_cache_hit_tokens: 8 };
  const script = [calls(["weather", { city: "杭州市" }], ["weather", { city: "Rio" }]), { text: "\x1b[2Jok", usage }];
  const { code, stdout, fake } = await askServer(script, ["--tools", file], {
    cwd: folderWith({ [file]: source }, { linked: true }),
  });
  const lines = stdout.trimEnd().split("\n");
  expect([code, ...lines.slice(2)]).toEqual([0, "\\u001b[2Jok", "tokens: 9 in (8 cache hits), 2 out"]);
  expect(stringWidth(lines[0].split("→")[0])).toBe(stringWidth(lines[1].split("→")[0]));
  expect(fake.requests[0].tools).toMatchObject([
    { function: { parameters: { properties: { city: { description: "A city" } } } } },
  ]);
});

test("a pipe never gets the text of a reply that was retried", async () => {
  const { stdout, stderr } = await askServer([{ text: "It is wrong", disconnect: true }, "It is right"]);
  expect(stdout).toBe("It is right\n");
  expect(stderr).toContain("Retry 1");
});

describe("a failure is one line that says what to do", () => {
  test("the practice model's refusal, with no status and no stack", async () =>
    expectLine(await cli(["ask", "Who are you?"]), 1, /^The practice model .*--be-the-model.*DEEPSEEK_API_KEY\.$/));
  test("an empty question", async () => expectLine(await cli(["ask", " "]), 2, /question is empty/));
  test("--approve with no terminal", async () => expectLine(await cli(["ask", "1+1", "--approve"]), 2, /terminal/));
  test("a wrong key", async () =>
    expectLine(await askServer([{ status: 401, error: "Authentication Fails" }]), 1, /Fails. Check DEEPSEEK_API_KEY/));
});

test("Ctrl-C stops it with 130, and --json still prints the results so far", async () => {
  const { fake } = await serve([calls(["add", { a: 1, b: 2 }]), { hang: true }]);
  const running = cli(["ask", "Hi", "--json"], { env: { DEEPSEEK_BASE_URL: fake.url } });
  await until(() => fake.requests.length === 2);
  running.child.kill("SIGINT");
  const { code, stdout } = await running;
  const { error, messages } = JSON.parse(stdout);
  expect([code, error.code, messages.at(-1).content]).toEqual([130, "aborted", "3"]);
});

describe("standard input", () => {
  const sent = ({ fake }) => fake.requests[0].messages.at(-1).content;

  test("ask - reads the question from it", async () => {
    const { fake } = await serve(["ok"]);
    await cli(["ask", "-"], { input: "\ufeff你好\r\n", env: { DEEPSEEK_BASE_URL: fake.url } });
    expect(sent({ fake })).toBe("你好");
  });

  test("text that is piped in is added to the question", async () => {
    expect(sent(await askServer(["ok"], [], { input: "line 1\nline 2\n" }))).toBe("Hi\n\nline 1\nline 2");
  });
});

test("what --json prints can be given back to go on, after a failure too, and it loses nothing", async () => {
  const source = `import { tool } from "@langchain/core/tools";
    const schema = { type: "object" };
    export const find = tool(() => ["found", { rows: new Map([[1n, "a"]]) }], { name: "find", schema, responseFormat: "content_and_artifact" });`;
  const cwd = folderWith({ "tools.mjs": source }, { linked: true });
  const flags = ["--json", "--tools", "tools.mjs"];
  const annotations = [{ url: "a.example" }];
  const script = [
    { reasoning: "Look.", annotations, ...calls(["find"], ["lose"]) },
    { status: 402, error: "No balance" },
  ];
  const failed = await askServer(script, [...flags, "--system", "Be brief."], { cwd });
  const before = JSON.parse(failed.stdout);
  expect([failed.code, before.error.code, before.messages]).toMatchObject([
    1,
    "no_balance",
    [{ role: "system" }, { role: "user" }, { annotations }, { artifact: { rows: [["1", "a"]] } }, { status: "error" }],
  ]);

  const { fake } = await serve(["Done."]);
  const next = await cli(["ask", "--messages", "-", ...flags], {
    cwd,
    input: failed.stdout,
    env: { DEEPSEEK_BASE_URL: fake.url },
  });
  expect(fake.requests[0]).toEqual(failed.fake.requests[1]);
  expect(JSON.parse(next.stdout)).toMatchObject({
    answer: "Done.",
    messages: [...before.messages, { content: "Done." }],
  });
});

test("--system replaces a history's prompt, and the fields of a request that are not used are named", async () => {
  const messages = [
    { role: "system", content: "Old." },
    { role: "user", content: "1" },
    { role: "assistant", content: "2" },
  ];
  const cwd = folderWith({ "talk.json": JSON.stringify({ messages, temperature: 0 }) });
  const { fake, stderr } = await askServer(["ok"], ["--messages", "talk.json", "--system", "New."], { cwd });
  expect(fake.requests[0].messages.map(({ content }) => content)).toEqual(["New.", "1", "2", "Hi"]);
  expect(stderr).toContain("not its temperature");
});

describe("--be-the-model", () => {
  test("shows each request, and runs any tool with no key", async () => {
    const { code, stdout, stderr } = await cli(["ask", "杭州天气如何？", "--be-the-model", "--tools", "t.mjs"], {
      cwd: folderWith({ "t.mjs": TOOLS }, { linked: true }),
      input: "weather(杭州\nweather（“杭州”）\n\n是晴天。\n",
    });
    expect([code, stdout]).toEqual([0, '  weather(city: "杭州") → 杭州 晴\n是晴天。\n']);
    expect(stderr).toMatch(/第 1 次请求[^]*"A city"[^]*看不懂[^]*第 2 次请求[^]*"content":"杭州 晴".*"tool_call_id"/);
  });

  test.each([
    ["multiply(3, 2)", '{"a": 3, "b": 2}'],
    ["multiply(a: 3, b=2)", '{"a": 3, "b":2}'],
    ['multiply {"a": 3}', '{"a": 3}'],
    ["multiply（3，2）", '{"a": 3, "b": 2}'],
    ["multiply('x: 1, y', 12345678901234567890)", '{"a": "x: 1, y", "b": 12345678901234567890}'],
    ["multiply([1], {c: 2})", '{"a": [1], "b": {"c":2}}'],
    ["multiply()", "{}"],
    ["multiply(1, 2, 3)", "unreadable"],
    ["multiply(3, 2", "unreadable"],
    ["multiply", "unreadable"],
    ["multiply gives 6 (I think)", "text"],
    ["OK(ish)", "text"],
  ])("reads %s as %s", (line, expected) => {
    const typed = parseTypedCall(line, (name) => (name === "multiply" ? ["a", "b"] : undefined));
    expect(typed.args ?? typed).toBe(expected);
  });
});
