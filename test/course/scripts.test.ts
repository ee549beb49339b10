import { QUESTION, serve } from "../helpers.js";
import { TSX, node } from "../processes.js";

describe("the scripts", () => {
  async function runScript(file, ...args) {
    const { fake } = await serve();
    const env = {
      DEEPSEEK_OFFLINE: "",
      DEEPSEEK_BASE_URL: fake.url,
      DEEPSEEK_API_KEY: "test",
      DEEPSEEK_MODEL: "deepseek-flash",
    };
    const { code, stdout } = await node([TSX, `src/tutorial/${file}`, ...args], { env });
    expect(code).toBe(0);
    fake.assertDone();
    return { stdout, requests: fake.requests };
  }

  test("the first asks once, and prints the call and then 6 under the call's id", async () => {
    const { stdout, requests } = await runScript("first-script.ts");
    expect(requests).toMatchObject([{ temperature: 0, messages: [{ content: "3乘2等于多少？" }] }]);
    expect(stdout).toMatch(
      /name: 'multiply',\s+args: { a: 3, b: 2 }[^]*id: '(\w+)'[^]*"content": "6"[^]*"tool_call_id": "\1"/,
    );
  });

  test.each([
    ["second-script.ts", ""],
    ["plain-script.ts", "loop"],
    ["plain-script.ts", "graph"],
    ["start.ts", ""],
  ])("%s %s sends the article's four messages back", async (...script) => {
    const { stdout, requests } = await runScript(...script);
    const [first, second] = requests[1].messages[1].tool_calls;
    expect([first.function, second.function]).toEqual([
      { name: "multiply", arguments: '{"a":3,"b":2}' },
      { name: "add", arguments: '{"a":11,"b":4}' },
    ]);
    expect(requests[1].messages).toMatchObject([
      { role: "user", content: QUESTION },
      { role: "assistant" },
      { role: "tool", content: "6", tool_call_id: first.id },
      { role: "tool", content: "15", tool_call_id: second.id },
    ]);
    expect(stdout).toContain("3 × 2 = 6，11 + 4 = 15。");
  });
});

test.each([
  [{ LC_ALL: "C" }, [], /The manual loop\nuser .*\nassistant #1 asks for/],
  [{ LC_ALL: "zh_CN.UTF-8" }, [], /手写循环\n用户 .*\n模型 +#1 请求调用/],
  [{ LC_ALL: "C" }, ["--lang", "zh"], /LangGraph 版本\n用户/],
  [{ LC_ALL: "zh_CN.UTF-8" }, ["--lang=en"], /The LangGraph version\nuser/],
])("npm start has its labels in the language of %j %j", async (env, args, labels) =>
  expect((await node([TSX, "src/tutorial/start.ts", "--offline", ...args], { env })).stdout).toMatch(labels),
);
