import { jest } from "@jest/globals";
import { tool } from "@langchain/core/tools";
import { Command } from "@langchain/langgraph";
import { SafeChatDeepSeek, add, multiply, runGraph, runManual } from "deepseek-tool-loop";
import { startFakeDeepSeek } from "deepseek-tool-loop/testing";
import { z } from "zod";

export const QUESTION = "3乘2等于多少？11加4等于多少?";
export const LOOPS = [
  ["manual", runManual],
  ["graph", runGraph],
];
export const MODES = LOOPS.flatMap(([name, run]) => [
  [`${name}, blocking`, run, false],
  [`${name}, streamed`, run, true],
]);

const open = [];
afterEach(() => Promise.all(open.splice(0).map((fake) => fake.close())));

/** A fake server that closes after the test, and a model that talks to it. */
export async function serve(script, fields = {}) {
  const fake = await startFakeDeepSeek({ script });
  open.push(fake);
  return { fake, model: new SafeChatDeepSeek({ ...fake.settings, retryDelay: 1, ...fields }) };
}

/** Runs a script through a loop. Gives its result or its error, and all that was seen on the way. */
export async function play(run, streamed, script, { fields, ...options } = {}) {
  const { fake, model } = await serve(script, fields);
  const events = [];
  const onEvent = streamed ? (event) => events.push(event) : undefined;
  const outcome = await run({ model, tools: [multiply, add], messages: "Go.", onEvent, ...options }).catch((error) => ({
    error,
    messages: error.messages,
  }));
  return { ...outcome, fake, model, events, results: outcome.messages?.filter((message) => message.type === "tool") };
}

export const calls = (...list) => ({ calls: list.map(([name, args, id]) => ({ name, args, id })) });

export const toolOf = (name, run, { readOnly = false, ...fields } = {}) =>
  tool(run, {
    name,
    description: name,
    schema: z.looseObject({}),
    metadata: { annotations: { readOnlyHint: readOnly } },
    ...fields,
  });

/** A tool that notes the arguments of each of its runs. */
export function spyTool(name = "spy", fields = {}) {
  const runs = [];
  return { runs, spy: toolOf(name, (args) => (runs.push(args), "ok"), fields) };
}

export const event = (delta, finish = null) =>
  `data: ${JSON.stringify({ id: "same", choices: [{ index: 0, delta, finish_reason: finish }] })}\n\n`;
export const DONE = "data: [DONE]\n\n";

export async function collect(stream) {
  const items = [];
  for await (const item of await stream) items.push(item);
  return items;
}

/** Runs `work` with every timeout twenty times shorter. It is for a test whose outcome comes only after a long wait. */
export async function hurried(work) {
  const wait = setTimeout;
  const spy = jest.spyOn(globalThis, "setTimeout");
  spy.mockImplementation((callback, milliseconds, ...rest) => wait(callback, milliseconds / 20, ...rest));
  return work().finally(() => spy.mockRestore());
}

/** A promise that `open` resolves. */
export function gate() {
  let open;
  return Object.assign(new Promise((resolve) => (open = resolve)), { open });
}

export const thread = { configurable: { thread_id: "1" } };
export const resume = (value, update) => new Command({ resume: value, update });
export const textsOf = ({ messages }) => messages.map(({ text }) => text);
export const codeOf = (promise) =>
  promise.then(
    () => "done",
    (error) => error.code ?? error.message,
  );
