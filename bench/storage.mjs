// The bytes that a thread stores, and the time that a turn takes, beside the stock graph on the same model.
import { MemorySaver } from "@langchain/langgraph";
import { PostgresSaver } from "@langchain/langgraph-checkpoint-postgres";
import { SqliteSaver } from "@langchain/langgraph-checkpoint-sqlite";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { SafeChatDeepSeek, createGraph } from "../dist/esm/index.js";
import { startFakeDeepSeek } from "../dist/esm/testing.js";
import { plainGraph } from "../dist/esm/tutorial/plain-graph.js";
import { markdownTable } from "../scripts/generated.mjs";
import { startPostgres } from "../scripts/postgres.mjs";
import { order, questionOf, script } from "./conversation.mjs";
import { figure, ratio } from "./report.mjs";

const TURNS = 200;

const bytesIn = (value) =>
  typeof value === "string" || value instanceof Uint8Array
    ? value.length
    : Object.entries(value ?? {}).reduce((sum, [key, each]) => sum + key.length + bytesIn(each), 0);

/** Each gives a new, empty checkpointer, and `close`, which returns the bytes that it holds. */
const SAVERS = {
  memory() {
    const saver = new MemorySaver();
    return { saver, close: () => bytesIn([saver.storage, saver.writes]) };
  },
  SQLite() {
    const folder = mkdtempSync(join(tmpdir(), "bench-"));
    const saver = SqliteSaver.fromConnString(join(folder, "threads.db"));
    const close = () => {
      const [pages, size] = ["page_count", "page_size"].map((name) => saver.db.pragma(name, { simple: true }));
      saver.db.close();
      rmSync(folder, { recursive: true });
      return pages * size;
    };
    return { saver, close };
  },
  async PostgreSQL(url) {
    const schema = `bench_${Date.now()}`;
    const saver = PostgresSaver.fromConnString(url, { schema });
    await saver.setup();
    const close = async () => {
      const sum = (columns, table) => `(SELECT sum(${columns}) FROM ${schema}.${table})`;
      const blobs = ["checkpoint_blobs", "checkpoint_writes"].map((table) => sum("octet_length(blob)", table));
      const text = sum("octet_length(checkpoint::text) + octet_length(metadata::text)", "checkpoints");
      const disk = `(SELECT sum(pg_total_relation_size(oid)) FROM pg_class WHERE relkind = 'r' AND relnamespace = '${schema}'::regnamespace)`;
      const { rows } = await saver.pool.query(`SELECT ${[text, ...blobs].join(" + ")} AS written, ${disk} AS disk`);
      await saver.pool.query(`DROP SCHEMA ${schema} CASCADE`);
      await saver.end();
      return [Number(rows[0].written), Number(rows[0].disk)];
    };
    return { saver, close };
  },
};

const GRAPHS = {
  default: (model, checkpointer) => createGraph({ model, tools: [order], checkpointer }),
  compact: (model, checkpointer) => createGraph({ model, tools: [order], checkpointer, compact: true }),
  stock: (model, checkpointer) => Object.assign(plainGraph(model, [order]), { checkpointer }),
};

async function converse(graphName, { saver, close }, { turns, calls = 1 }) {
  const fake = await startFakeDeepSeek({ script: script(calls) });
  const graph = GRAPHS[graphName](new SafeChatDeepSeek(fake.settings), saver);
  const began = performance.now();
  for (let turn = 1; turn <= turns; turn++) {
    const { messages } = await graph.invoke({ messages: [questionOf(turn)] }, { configurable: { thread_id: "1" } });
    if (messages.length !== turn * (3 + calls)) throw new Error(`${graphName} lost a message.`);
    fake.requests.length = 0;
  }
  const milliseconds = (performance.now() - began) / turns;
  await fake.close();
  return { milliseconds, bytes: [await close()].flat() };
}

const TITLES = { default: "`createGraph`", compact: "with `compact: true`", stock: "stock graph" };

/** The queries of a thread's second turn, which has one call with effects. Each takes a connection from the pool. */
async function countQueries(graphName, url) {
  const counts = [];
  for (const turns of [1, 2]) {
    const { saver, close } = await SAVERS.PostgreSQL(url);
    let count = 0;
    saver.pool.on("acquire", () => count++);
    await converse(graphName, { saver, close: () => (counts.push(count), close()) }, { turns });
  }
  return counts[1] - counts[0];
}

const megabytes = (bytes) => figure(bytes / 1e6);

export async function storageTables() {
  const postgres = startPostgres();
  const [rows, queries] = [[], []];
  try {
    for (const [name, open] of Object.entries(SAVERS)) {
      if (name === "PostgreSQL" && !postgres) {
        console.error("No PostgreSQL is installed and POSTGRES_URL is not set, so its rows are left out.");
        continue;
      }
      const runs = [];
      for (const graph of ["stock", "default", "compact"])
        runs.push(await converse(graph, await open(postgres?.url), { turns: TURNS }));
      const times = runs.map(({ milliseconds }) => figure(milliseconds)).join(", ");
      for (const [index, stock] of runs[0].bytes.entries()) {
        const [whole, compact] = [runs[1].bytes[index], runs[2].bytes[index]];
        const sizes = [
          megabytes(stock),
          `${megabytes(whole)} (${(whole / stock).toFixed(2)}x)`,
          `${megabytes(compact)} (${Math.round(stock / compact)}x less)`,
        ];
        rows.push(index === 0 ? [name, ...sizes, times] : [`${name}, on disk`, ...sizes, ""]);
      }
    }
    for (const graph of postgres ? Object.keys(GRAPHS) : [])
      queries.push([TITLES[graph], String(await countQueries(graph, postgres.url))]);
  } finally {
    postgres?.stop();
  }

  const growth = [];
  for (const name of Object.keys(GRAPHS)) {
    const sizes = [];
    for (const calls of [20, 200]) sizes.push((await converse(name, SAVERS.memory(), { turns: 1, calls })).bytes[0]);
    growth.push([TITLES[name], ...sizes.map(megabytes), ratio(sizes[1] / sizes[0])]);
  }
  return {
    storage: markdownTable(
      ["Checkpointer", "Stock, MB", "Default, MB", "`compact`, MB", "ms a turn: stock, default, `compact`"],
      rows,
    ),
    queries: markdownTable(["Graph", "Queries"], queries),
    "many-calls": markdownTable(["Graph", "20 calls, MB", "200 calls, MB", "Growth"], growth),
  };
}
