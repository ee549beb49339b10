import { jest } from "@jest/globals";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { check as checkFile } from "../../src/cli/check.js";
import { asks, conversation, result, user } from "../histories.js";
import { CLI, cli, execute, folderWith } from "../processes.js";

/** The command's own function, which is quicker than a process. */
async function check(text, flag) {
  const output = { stdout: "", stderr: "" };
  const spies = [
    jest.spyOn(process.stdout, "write").mockImplementation((piece) => (output.stdout += piece)),
    jest.spyOn(console, "error").mockImplementation((line) => (output.stderr += line)),
  ];
  const flags = { fix: flag === "--fix", json: flag === "--json", thinking: flag !== "--no-thinking" };
  const passed = await checkFile(join(folderWith({ file: text }), "file"), flags).catch(
    ({ message }) => (console.error(message), false),
  );
  for (const spy of spies) spy.mockRestore();
  return { code: passed ? 0 : 1, ...output };
}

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
  const found = await check(text);
  expect(found).toMatchObject({ code: 1, stdout: expect.stringMatching(/^messages\[0\].*"call_lost"/) });
  expect(await check((await check(text, "--fix")).stdout)).toMatchObject({
    code: 0,
    stdout: "No problem in 1 message.\n",
  });
});

test("the command reads standard input, and exits 1 on a problem", async () => {
  const found = await cli(["check", "-"], { input: JSON.stringify(wire) });
  expect(found).toMatchObject({ code: 1, stdout: expect.stringContaining("call_lost") });
});

test("--fix quotes what it removes, and names the fields that it does not print", async () => {
  const { stderr } = await check(
    JSON.stringify({ system: "Be brief.", messages: [result("a", "42\n43"), user()] }),
    "--fix",
  );
  expect(stderr).toMatch(/Removed: "42\\n43".*without: system/s);
});

test.each([
  [
    "stored arguments",
    { type: "ai", data: { content: "", tool_calls: [{ id: "", name: "f", args: { n: "N" } }] } },
    '"n": N',
  ],
  [
    "arguments that are an object",
    { ...asks(), tool_calls: [{ id: "a", function: { name: "f", arguments: { n: "N" } } }] },
    '{\\"n\\":N}',
  ],
  ["content that is a number", user("N"), '"content": "N"'],
  ["a field that we do not know", { ...user(), sent_at: "N" }, '"sent_at": N'],
])("--fix keeps every digit in %s", async (_, message, expected) => {
  const digits = "1234567890123456789";
  const { stdout } = await check(JSON.stringify([user(), message]).replace('"N"', digits), "--fix");
  expect(stdout).toContain(expected.replace("N", digits));
  expect((await check(stdout)).code).toBe(0);
});

test("a request is judged by its model, its parts and its other fields", async () => {
  const messages = [user(), { ...asks("a"), reasoning_content: undefined }, result("a")];
  const body = { model: "deepseek-chat", tools: [{ function: { name: "add" } }], messages };
  expect((await check(JSON.stringify(body))).code).toBe(0);
  const audio = user([{ type: "input_audio", input_audio: { data: "AQID" } }]);
  const { stdout } = await check(JSON.stringify({ ...body, temperature: 3, messages: [audio] }));
  expect(stdout).toMatch(/"input_audio" part.*\nrequest \(bad_field\): temperature/);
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
  ['[{"role":"user","content":"a","content":"b"}]', '"content" appears twice'],
  ['{"contents":[{"role":"user","parts":[]}]}', "Gemini"],
  ['[{"role":"user","content":[{"type":"tool_result"}]}]', "Anthropic"],
  ['[{"role":"tool","content":[{"type":"tool-result"}]}]', "Vercel AI SDK"],
])("%j gets a message that names the cause", async (text, cause) => {
  const refused = { code: 1, stdout: "", stderr: expect.stringContaining(cause) };
  expect([await check(text), await check(text, "--fix")]).toEqual([refused, refused]);
});

test.each([
  [{ "": { s1: { messages: wire } } }, 'at [""].s1.messages, messages[0] (orphan_result)'],
  [{ request: { model: "deepseek-flash", messages: wire } }, "at request.messages, messages[0] (orphan_result)"],
  [[{ messages: [user()] }, { messages: wire }], "history 1 at [1].messages, messages[0] (orphan_result)"],
  [{ chats: [{ log: objects }], tools: [{ type: "function" }] }, "at chats[0].log, messages[0] (orphan_result)"],
  [[{ messages: [user()] }, { mesages: 1 }], "history 1 at [1], messages[0] is not a message"],
])("histories are found at any depth, and named by their path (%#)", async (file, words) => {
  const { code, stdout, stderr } = await check(JSON.stringify(file));
  expect([code, stdout + stderr]).toEqual([1, expect.stringContaining(words)]);
});
