// The input bill of a long conversation, from a model of DeepSeek's prefix cache.
import { trimMessages } from "@langchain/core/messages";
import { SafeChatDeepSeek, keepWithin, runManual } from "../dist/esm/index.js";
import { normalize } from "../dist/esm/messages/normal.js";
import { estimateTokens } from "../dist/esm/messages/tokens.js";
import { startFakeDeepSeek } from "../dist/esm/testing.js";
import { markdownTable } from "../scripts/generated.mjs";
import { order, questionOf, script } from "./conversation.mjs";
import { figure, ratio } from "./report.mjs";

const TURNS = 300;
const CACHED_PRICE = 1 / 50;

const counts = new Map();
const tokensOf = (messages) => messages.reduce((sum, { id }) => sum + counts.get(id), 0);

/** The history at each request of one real run. */
async function histories() {
  const fake = await startFakeDeepSeek({ script: script() });
  const model = new SafeChatDeepSeek(fake.settings);
  let messages = [["system", "You answer questions about orders. ".repeat(20)]];
  for (let turn = 1; turn <= TURNS; turn++) {
    const prepare = (all) => all.slice(all.findLastIndex(({ type }) => type === "human"));
    ({ messages } = await runManual({ model, tools: [order], messages: [...messages, questionOf(turn)], prepare }));
  }
  await fake.close();
  for (const [index, message] of messages.entries())
    counts.set((message.id = String(index)), estimateTokens(normalize(message)));
  return messages.flatMap(({ type }, index) => (type === "ai" ? [messages.slice(0, index)] : []));
}

/** A token is cached if some earlier request began with the same messages up to it. */
async function billOf(requests, trim) {
  const cache = new Map();
  let [bill, sent] = [0, 0];
  for (const history of requests) {
    let node = cache;
    for (const message of await trim(history)) {
      const [key, tokens] = [message.id, tokensOf([message])];
      bill += node.has(key) ? tokens * CACHED_PRICE : tokens;
      sent += tokens;
      if (!node.has(key)) node.set(key, new Map());
      node = node.get(key);
    }
  }
  return { bill, context: sent / requests.length };
}

/** trimMessages is quadratic in what it drops, so it is not given the messages that cannot fit anyway. */
function trim([system, ...rest], maxTokens) {
  let size = 0;
  const first = rest.findLastIndex(({ id }) => (size += counts.get(id)) > maxTokens);
  const options = { maxTokens, tokenCounter: tokensOf, strategy: "last", startOn: "human", includeSystem: true };
  return trimMessages([system, ...rest.slice(Math.max(0, first))], options);
}

export async function billTable() {
  const requests = await histories();
  const rows = [];
  for (const maxTokens of [8000, 64_000]) {
    const stock = await billOf(requests, (history) => trim(history, maxTokens));
    const ours = await billOf(requests, keepWithin(maxTokens));
    rows.push([
      figure(maxTokens),
      figure(stock.bill),
      figure(ours.bill),
      ratio(stock.bill / ours.bill, 10),
      `${figure(ours.context)} of ${figure(stock.context)} (${Math.round((100 * ours.context) / stock.context)}%)`,
    ]);
  }
  return markdownTable(["Limit", "`trimMessages`", "`keepWithin`", "Times lower", "Average context kept"], rows);
}
