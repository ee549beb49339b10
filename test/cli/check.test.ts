import { existsSync } from "node:fs";
import { asks, conversation, result, user } from "../histories.js";
import { CLI, cli, execute, folderWith } from "../processes.js";

const check = (input, ...flags) => cli(["check", "-", ...flags], { input });
const wire = [result("call_lost"), user()];
const objects = conversation(["call_lost", "b"]).filter((_, index) => index === 2 || index === 4);
const lines = (values) => values.map((value) => JSON.stringify(value)).join("\r\n\r\n");

test.each([
  ["an array", JSON.stringify(wire)],
  ["an array saved on Windows", `\ufeff${JSON.stringify(wire, null, "\t").replaceAll("\n", "\r\n")}`],
  ["a request body", JSON.stringify({ model: "deepseek-flash", messages: wire })],
  ["serialized messages", JSON.stringify(objects)],
  ["stored messages", JSON.stringify(objects.map((message) => message.toDict()))],
  ["a graph's state", JSON.stringify({ values: { messages: objects } })],
  ["JSON Lines", lines(wire)],
])("it names the orphan in %s, and --fix gives what passes", async (_, text) => {
  const found = await cli(["check", "saved.json"], { cwd: folderWith({ "saved.json": text }) });
  expect(found).toMatchObject({ code: 1, stdout: expect.stringMatching(/^messages\[0\].*"call_lost"/) });
  expect(await check((await check(text, "--fix")).stdout)).toMatchObject({
    code: 0,
    stdout: "No problem in 1 message.\n",
  });
});

(existsSync("/dev/full") ? describe : describe.skip)("on a full disk", () => {
  test("--fix fails, and says why", async () => {
    const args = ["-c", '"$0" "$1" check - --fix > /dev/full', process.execPath, CLI];
    const { code, stderr } = await execute("sh", args, { input: JSON.stringify(wire) });
    expect([code, stderr]).toEqual([1, expect.stringContaining("Cannot write the output: ENOSPC")]);
  });
});

test("a log of requests is checked line by line, each by its own settings", async () => {
  const messages = [user(), { ...asks("a"), reasoning_content: undefined }, result("a")];
  const body = { model: "deepseek-flash", tools: [{ function: { name: "add" } }], messages };
  const { stdout } = await check(lines([{ ...body, thinking: { type: "disabled" } }, body]), "--json");
  expect(JSON.parse(stdout).problems).toMatchObject([{ history: 1, index: 1, rule: "missing_reasoning" }]);
  expect((await check(JSON.stringify(messages), "--no-thinking")).code).toBe(0);
});

test.each([
  ["", "empty"],
  ["[{'role': 'user'}]", "not valid JSON"],
  ['[\n{"role": "user"}\n{"role": "user"}]', "line 3"],
  ['{"role":"user","content":"a"}\n{"role"', "line 2"],
  ['{"name":"x"}', "not a message"],
])("%j gets a message that names the cause", async (text, cause) => {
  expect(await check(text)).toMatchObject({ code: 1, stdout: "", stderr: expect.stringContaining(cause) });
});
