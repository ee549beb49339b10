import { Command } from "@langchain/langgraph";
import { MongoDBSaver } from "@langchain/langgraph-checkpoint-mongodb";
import { createGraph } from "deepseek-tool-loop";
import { MongoClient } from "mongodb";
import { existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { calls, serve, toolOf } from "../helpers.js";
import { execute, folderWith, until } from "../processes.js";

let server;
let client;

beforeAll(async () => {
  const folder = folderWith();
  const install = [
    "create",
    "--yes",
    "--quiet",
    "--prefix",
    `${folder}/env`,
    "--override-channels",
    "--channel",
    "conda-forge",
    "mongodb",
  ];
  const { code, stderr } = await execute("micromamba", install);
  if (code !== 0) throw new Error(stderr);
  const socket = `${folder}/mongo.sock`;
  const flags = ["--dbpath", folder, "--bind_ip", socket, "--nounixsocket", "--setParameter", "ttlMonitorSleepSecs=1"];
  server = execute(`${folder}/env/bin/mongod`, flags);
  await until(() => existsSync(socket));
  client = await new MongoClient(`mongodb://${encodeURIComponent(socket)}`).connect();
}, 600_000);
afterAll(async () => {
  await client.close();
  server.child.kill("SIGKILL");
});

async function open(fields) {
  const { model } = await serve(({ messages }) =>
    messages.at(-1).content === "Go." ? calls(["pay", {}, "a"]) : "done",
  );
  const runs = [];
  const tools = [
    toolOf("pay", (_args, { configurable }) => (runs.push(configurable.thread_id), sleep(150, "receipt"))),
  ];
  await new MongoDBSaver({ client, ...fields }).setup();
  // A saver for each run, so that only the database keeps them apart.
  const send = (input, id = "1") =>
    createGraph({ model, tools, approve: "interrupt", checkpointer: new MongoDBSaver({ client, ...fields }) }).invoke(
      input,
      { configurable: { thread_id: id } },
    );
  return { send, runs };
}

test("with ttl, a live thread keeps its beginning after its first checkpoints have expired", async () => {
  const { send, runs } = await open({ dbName: "ttl", ttl: 5 });
  const first = () =>
    client
      .db("ttl")
      .collection("checkpoints")
      .countDocuments({ checkpoint_ns: "", "metadata_search.step": { $lte: 3 } });
  let turns = 0;
  do await send({ messages: `Turn ${++turns}.` }).then(() => sleep(500));
  while ((await first()) > 0);
  await send({ messages: "Go." });
  const { messages } = await send(new Command({ resume: ["a"] }));
  expect([messages[0].text, messages.length, runs.length]).toEqual(["Turn 1.", 2 * turns + 4, 1]);
});

test("of two resumes at the same moment, one goes on, with no unique index", async () => {
  const { send, runs } = await open({ dbName: "race" });
  const ids = Array.from({ length: 40 }, (_, index) => String(index));
  for (const id of ids) {
    await send({ messages: "Go." }, id);
    const resume = () =>
      send(new Command({ resume: ["a"] }), id).then(
        ({ messages }) => messages[2].text,
        ({ code }) => code,
      );
    expect(await Promise.all([resume(), resume()])).toContain("receipt");
  }
  expect(runs).toEqual(ids);
});
