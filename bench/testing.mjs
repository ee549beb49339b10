// Wall-clock times of the testing tools, each on a small input and a large one.
import { tool } from "@langchain/core/tools";
import { randomUUID } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { SafeChatDeepSeek, add, runManual } from "../dist/esm/index.js";
import { compareLoops, formatMessages, formatRequest, gradeLoop, startFakeDeepSeek } from "../dist/esm/testing.js";
import { normalize } from "../dist/esm/messages/normal.js";
import { toWire } from "../dist/esm/messages/wire.js";
import { plainGraph } from "../dist/esm/tutorial/plain-graph.js";

import { time } from "./measure.mjs";

const mask = ["uuid", "time", /ORD-\d+/];

const order = (index) => ({
  id: randomUUID(),
  number: `ORD-${index}`,
  at: new Date(index * 1e6),
  note: "Leave it at the door. ".repeat(6),
});
const history = (rounds) =>
  Array.from({ length: rounds }, (_, index) => [
    { type: "ai", content: "", tool_calls: [{ id: `c${index}`, name: "order", args: { customer: randomUUID() } }] },
    { type: "tool", tool_call_id: `c${index}`, content: JSON.stringify(order(index)) },
  ]).flat();

const script = (rounds) => [
  ...Array.from({ length: rounds }, (_, a) => ({
    reasoning: JSON.stringify(order(a)),
    calls: [{ name: "add", args: { a, b: 1 } }],
  })),
  "Done.",
];

async function converse(options, rounds) {
  const fake = await startFakeDeepSeek(options);
  await runManual({ model: new SafeChatDeepSeek(fake.settings), tools: [add], messages: "Go.", maxRounds: rounds });
  await fake.close();
}

export default async function* () {
  for (const messages of [history(3), history(5000)]) {
    const size = `${messages.length.toLocaleString("en")} messages`;
    yield [`formatMessages, JSON results, ${size}`, await time(() => formatMessages(messages), 3)];
    yield [`formatMessages with three masks, ${size}`, await time(() => formatMessages(messages, { mask }), 3)];
    const asText = messages.map((message) => ({ ...message, content: message.content.replace("{", "") }));
    yield [`formatMessages, the same results as plain text, ${size}`, await time(() => formatMessages(asText), 3)];
    yield [
      `formatMessages with a mask by key, ${size}`,
      await time(() => formatMessages(messages, { mask: [{ key: "at" }] }), 3),
    ];
    const request = { messages: messages.map((message) => toWire(normalize(message))) };
    yield [`formatRequest, ${size}`, await time(() => formatRequest(request), 3)];
  }

  const article = { tools: [add], messages: "3+2 and 11+4" };
  yield ["compareLoops, two calls", await time(() => compareLoops(article))];
  yield [
    "compareLoops, two calls, with the stock graph",
    await time(() => compareLoops({ ...article, graph: plainGraph })),
  ];
  const long = { tools: [add], messages: "Go.", script: script(50), mask };
  let comparison;
  yield [
    "compareLoops with three masks, 50 rounds",
    await time(async () => (comparison = await compareLoops(long)), 1),
  ];
  const shouting = (model, [{ name, schema }], messages) =>
    runManual({ model, tools: [tool(() => "!", { name, schema })], messages });
  yield ["compareLoops with 50 differences", await time(() => compareLoops({ ...long, graph: shouting }), 1)];
  yield ["the page of a comparison of 50 rounds", await time(() => comparison.toHtml())];
  yield ["gradeLoop, runManual on every scenario", await time(() => gradeLoop(runManual), 1)];

  const folder = mkdtempSync(join(tmpdir(), "tool-loop-bench-"));
  for (const [rounds, runs] of [
    [5, 5],
    [100, 1],
  ]) {
    const file = join(folder, `${rounds}.json`);
    const upstream = await startFakeDeepSeek({ script: script(rounds) });
    await converse({ record: file, upstream: { baseURL: upstream.url }, mask }, rounds);
    await upstream.close();
    yield [`a scripted run, ${rounds} rounds`, await time(() => converse({ script: script(rounds) }, rounds), runs)];
    yield [
      `its replay with three masks, ${rounds} rounds`,
      await time(() => converse({ replay: file, mask }, rounds), runs),
    ];
  }
  rmSync(folder, { recursive: true });
}
