// The input bill of a long conversation, from a model of DeepSeek's prefix cache.
import { trimMessages } from "@langchain/core/messages";
import { SafeChatDeepSeek, keepWithin, runManual } from "../dist/esm/index.js";
import { normalize } from "../dist/esm/messages/normal.js";
import { estimateTokens } from "../dist/esm/messages/tokens.js";
import { startFakeDeepSeek } from "../dist/esm/testing.js";
import { markdownTable } from "../scripts/generated.mjs";
import { orderOf, questionOf, script } from "./conversation.mjs";
import { figure, ratio } from "./report.mjs";

const TURNS = 300;
const CACHED_PRICE = 1 / 50;
const BLOCK = 128;

const counts = new Map();
const tokensOf = (messages) => messages.reduce((sum, { id }) => sum + counts.get(id), 0);

/** Each request of one real run: its history, and its reply. */
async function histories(scale) {
  const fake = await startFakeDeepSeek({ script: script(1, scale) });
  const model = new SafeChatDeepSeek(fake.settings);
  let messages = [["system", "You answer questions about orders. ".repeat(20)]];
  for (let turn = 1; turn <= TURNS; turn++) {
    const prepare = (all) => all.slice(all.findLastIndex(({ type }) => type === "human"));
    ({ messages } = await runManual({
      model,
      tools: [orderOf(scale)],
      messages: [...messages, questionOf(turn, scale)],
      prepare,
    }));
  }
  await fake.close();
  for (const [index, message] of messages.entries())
    counts.set((message.id = String(index)), estimateTokens(normalize(message)));
  return messages.flatMap(({ type }, index) =>
    type === "ai" ? [{ history: messages.slice(0, index), reply: messages[index] }] : [],
  );
}

/**
 * As DeepSeek's caching guide says: a request is cached up to the longest stored unit that it begins with. A unit is stored
 * at the end of each request and of each reply, and where two requests part. Recorded hits are whole blocks of 128 tokens.
 */
async function billOf(requests, trim) {
  const root = { next: new Map() };
  let [bill, sent] = [0, 0];
  const follow = (node, { id }) => {
    if (!node.next.has(id)) {
      node.isUnit ||= node.next.size > 0;
      node.next.set(id, { next: new Map() });
    }
    return node.next.get(id);
  };
  for (const { history, reply } of requests) {
    let [node, tokens, hit] = [root, 0, 0];
    for (const message of await trim(history)) {
      node = follow(node, message);
      tokens += tokensOf([message]);
      if (node.isUnit) hit = tokens - (tokens % BLOCK);
    }
    node.isUnit = follow(node, reply).isUnit = true;
    bill += hit * CACHED_PRICE + (tokens - hit);
    sent += tokens;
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
  const rows = [];
  for (const scale of [0.5, 1, 2, 4]) {
    const requests = await histories(scale);
    const perTurn = Math.round(tokensOf(requests.at(-1).history) / TURNS);
    for (const maxTokens of [8000, 32_000]) {
      const stock = await billOf(requests, (history) => trim(history, maxTokens));
      const ours = await billOf(requests, keepWithin(maxTokens));
      rows.push([
        figure(perTurn),
        figure(maxTokens),
        figure(stock.bill),
        figure(ours.bill),
        ratio(stock.bill / ours.bill, 10),
        `${figure(ours.context)} of ${figure(stock.context)} (${Math.round((100 * ours.context) / stock.context)}%)`,
      ]);
    }
  }
  return markdownTable(
    ["Tokens a turn", "Limit", "`trimMessages`", "`keepWithin`", "Times lower", "Average context kept"],
    rows,
  );
}
