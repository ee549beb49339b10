import { once } from "node:events";
import { createServer } from "node:http";
import stringWidth from "string-width";
import { calls, serve } from "../helpers.js";
import { cli, folderWith, until } from "../processes.js";

const TOOLS = `import { tool } from "@langchain/core/tools";
import { z } from "zod";
export const weather = tool(({ city }) => (console.log("noise"), setInterval(() => {}, 999), city + " 晴"), {
  name: "weather", description: "Weather", schema: z.object({ city: z.string().describe("A city") }) });`;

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
  function expectLine({ code, stdout, stderr }, exitCode, words) {
    expect([code, stdout]).toEqual([exitCode, ""]);
    expect(stderr.split("\n").filter((line) => line && !/^(Practice model|Retry)/.test(line))).toEqual([
      expect.stringMatching(words),
    ]);
  }

  test("a question that the practice model does not understand", async () =>
    expectLine(await cli(["ask", "3乘2再减1"]), 1, /DEEPSEEK_API_KEY/));
  test("an empty question", async () => expectLine(await cli(["ask", " "]), 2, /question is empty/));
  test("--approve with no terminal", async () => expectLine(await cli(["ask", "1+1", "--approve"]), 2, /terminal/));
  test("a wrong key", async () =>
    expectLine(await askServer([{ status: 401, error: "Authentication Fails" }]), 1, /Fails. Check DEEPSEEK_API_KEY/));
  test("no balance", async () =>
    expectLine(await askServer([{ status: 402, error: "Insufficient Balance" }]), 1, /Top up/));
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
    [undefined, /no such file/],
    ["export const a = ;", /Unexpected token/],
    ["export const a = 1;", /exports no tool/],
    [TOOLS, /npm install @langchain\/core/],
    ['import "./gone.js";', /gone\.js/],
  ])("a bad tools file: %#", async (source, words) => {
    expectLine(
      await cli(["ask", "1+1", "--tools", "t.ts"], { cwd: folderWith(source && { "t.ts": source }) }),
      1,
      words,
    );
  });
});

test("Ctrl-C stops it with 130", async () => {
  const { fake } = await serve([{ hang: true }]);
  const running = cli(["ask", "Hi"], { env: { DEEPSEEK_BASE_URL: fake.url } });
  await until(() => fake.requests.length);
  running.child.kill("SIGINT");
  expect((await running).code).toBe(130);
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
    [Buffer.from("\ufeffDEEPSEEK_API_KEY=k", "utf16le"), "not UTF-8"],
    ["set DEEPSEEK_API_KEY=k", "Write it as DEEPSEEK_API_KEY=value"],
  ])("one that cannot be read is not passed over: %#", async (text, cause) => {
    expect(await withFile(text)).toMatchObject({ code: 1, stderr: expect.stringContaining(cause) });
  });
});
