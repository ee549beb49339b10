import { runManual } from "deepseek-tool-loop";
import { compareLoops } from "deepseek-tool-loop/testing";
import { randomInt, randomUUID } from "node:crypto";
import { join } from "node:path";
import { inspect } from "node:util";
import { calls, serve, toolOf } from "../../helpers.js";
import { folderWith } from "../../processes.js";

const script = [calls(["first"]), calls(["second"]), "Done."];
const tools = [toolOf("first", () => "one"), toolOf("second", () => "two")];
const shouting = (model, given, messages) =>
  runManual({ model, messages, tools: given.map(({ name }) => toolOf(name, () => `${name}!`)) });
const withTwoChanges = { graph: shouting, tools, script, messages: "Go." };

test("all differences are given, and `difference` is the first that is not ignored", async () => {
  const ignore = ({ graph }) => graph.includes("first!");
  const result = await compareLoops({ ...withTwoChanges, ignore });
  expect(result.differences.filter((each) => each.in === "messages")).toMatchObject([
    { index: 2, ignored: true },
    { index: 4 },
  ]);
  expect(result.difference).toMatchObject({ in: "messages", index: 4 });
});

test("toBehaveAlike prints both sides, and passes when all is ignored", async () => {
  const result = await compareLoops(withTwoChanges);
  expect(() => expect(result).toBehaveAlike()).toThrow(/manual \(requests[^]*→ two[^]*graph \(requests[^]*→ second!/);
  expect(await compareLoops({ ...withTwoChanges, ignore: () => true })).toBehaveAlike();
  expect(() => expect(Promise.resolve(result)).not.toBehaveAlike()).toThrow("await compareLoops");
});

test("a recording is made once from a real model, and then serves with no model", async () => {
  const { model, fake } = await serve(script);
  const mask = [{ key: "id" }];
  const fresh = () => [toolOf("first", () => ({ id: randomUUID() })), tools[1]];
  const options = { tools: fresh, messages: "Go.", recording: join(folderWith(), "talk.json"), mask };
  const { CI = "" } = process.env;
  process.env.CI = "";
  expect(await compareLoops({ ...options, model }).finally(() => (process.env.CI = CI))).toBehaveAlike();
  expect(await compareLoops(options)).toBehaveAlike();
  expect(fake.requests).toHaveLength(3);
  await expect(compareLoops({ ...options, messages: "Stop." })).rejects.toThrow("The first loop does not follow");
});

test("a loop that drops the context differs", async () => {
  const withContext = (context) => (model, given, messages) =>
    runManual({ model, tools: given, messages }, { context });
  const options = { manual: withContext({ user: "u1" }), tools, script, messages: "Go." };
  expect((await compareLoops({ ...options, graph: withContext() })).difference).toMatchObject({
    in: "tools",
    index: 0,
  });
  expect(await compareLoops({ ...options, graph: withContext({ user: "u1" }) })).toBehaveAlike();
});

test("a loop that crashes before it appends the reply is shown with the array as it really was", async () => {
  const manual = async (model, given, messages) => {
    await model.bindTools(given).invoke(messages);
    throw new ReferenceError("aiMesage is not defined");
  };
  const result = await compareLoops({ manual, tools, script, messages: "Go." });
  expect([result.manual.messages.length, result.difference.index]).toEqual([1, 1]);
});

test("a masked comparison shows no masked value in a terminal or a page", async () => {
  const tickets = () => [toolOf("first", () => `ticket: 777${randomInt(1e6, 1e7)}`)];
  const repeat = ({ messages }) => `Yours is ${messages.at(-1).content.slice(8)}.`;
  const mask = [/(?<=ticket: )\d+/];
  const result = await compareLoops({ tools: tickets, script: [calls(["first"]), repeat], messages: "Go.", mask });
  expect(result).toBehaveAlike();
  expect(inspect(result) + result.toHtml()).not.toMatch(/777\d{7}/);
});
