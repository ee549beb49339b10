import { PostgresSaver } from "@langchain/langgraph-checkpoint-postgres";
import { Command } from "@langchain/langgraph";
import { createGraph } from "deepseek-tool-loop";
import { z } from "zod";
import { randomUUID } from "node:crypto";
import { chmodSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { EXAMPLES, expectToPrintAsSaid } from "../examples.js";
import { QUESTION, calls, serve, spyTool } from "../helpers.js";
import { execute, folderWith, node, until } from "../processes.js";
import { IN_BOTH_MODES, expectToResume } from "../stored-threads.js";

const WHOLE = `${QUESTION} |  | 6 | 15 | 3 × 2 = 6，11 + 4 = 15。\n`;
const saver = PostgresSaver.fromConnString(process.env.POSTGRES_URL);
// A database of its own, since some tests close it.
const database = `test_${Date.now()}`;
const DIRECT_URL = process.env.POSTGRES_URL.replace(/(@[^/]*\/)\w*/, `$1${database}`);
const urls = { directly: DIRECT_URL };
let pooler;

async function startPgBouncer() {
  const { host, port, user, password } = new saver.pool.Client(saver.pool.options);
  const folder = folderWith({ users: `"${user}" ""` });
  chmodSync(folder, 0o777);
  const server = `host=${host} port=${port} user=${user}${password ? ` password=${password}` : ""}`;
  const settings = [
    "pool_mode = transaction",
    "default_pool_size = 2",
    "auth_type = trust",
    `auth_file = ${folder}/users`,
    `unix_socket_dir = ${folder}`,
  ];
  writeFileSync(`${folder}/pgbouncer.ini`, ["[databases]", `* = ${server}`, "[pgbouncer]", ...settings, ""].join("\n"));
  // PgBouncer refuses to run as root.
  const asUser = process.getuid() === 0 ? ["--user", "postgres"] : [];
  pooler = execute("pgbouncer", [...asUser, `${folder}/pgbouncer.ini`], {
    env: { PATH: `${process.env.PATH}:/usr/sbin` },
  });
  await until(() => existsSync(`${folder}/.s.PGSQL.6432`));
  return `postgresql://${user}@/${database}?host=${folder}&port=6432`;
}

beforeAll(async () => {
  await saver.setup();
  await saver.pool.query(`CREATE DATABASE ${database}`);
  const own = PostgresSaver.fromConnString(DIRECT_URL);
  await own.setup().finally(() => own.end());
  urls["through PgBouncer in transaction mode"] = await startPgBouncer();
});
afterAll(async () => {
  pooler.child.kill("SIGKILL");
  await saver.pool.query(`DROP DATABASE ${database} WITH (FORCE)`).finally(() => saver.end());
});

async function newThread(approve, route = "directly") {
  const { fake } = await serve();
  const [thread, folder] = [randomUUID(), folderWith()];
  const send = (input, env) =>
    node(["test/fixtures/durable.mjs", JSON.stringify({ thread, log: `${folder}/log`, input, approve })], {
      env: { DEEPSEEK_BASE_URL: fake.url, POSTGRES_URL: urls[route], DIRECT_URL, ...env },
    });
  return { fake, folder, send, ran: () => readFileSync(`${folder}/log`, "utf8") };
}

describe.each(["directly", "through PgBouncer in transaction mode"])("%s", (route) => {
  test.each([0, 0, 10, 200])("two processes resume one approval %i ms apart, and each call runs once", async (lag) => {
    const { folder, send, ran } = await newThread("interrupt", route);
    await send({ messages: QUESTION });
    const resume = { resume: ["call_1_0", "call_1_1"] };
    const both = [0, lag].map((each) => send(resume, { START_AT: `${folder}/go${each}` }));
    await until(() => both.every(({ output }) => output.stdout));
    writeFileSync(`${folder}/go0`, "");
    await sleep(lag);
    writeFileSync(`${folder}/go${lag}`, "");

    const printed = (await Promise.all(both)).map(({ stdout }) => stdout.replace("ready\n", ""));
    expect(new Set(printed)).toEqual(new Set([WHOLE, "rejected: thread_conflict\n"]));
    expect([ran(), (await send(null)).stdout]).toEqual(["multiply add ", WHOLE]);
  });

  test("a process that is killed during a call is resumed by another, which does not run it again", async () => {
    const { fake, send, ran } = await newThread(undefined, route);
    expect(await send({ messages: QUESTION }, { FAULT: "kill during multiply" })).toMatchObject({ signal: "SIGKILL" });
    expect((await send(null)).stdout).toMatch(/\| Error: .* The outcome is unknown\. \| 15 \|/);
    expect([ran(), fake.requests.length]).toEqual(["multiply add ", 2]);
    expect(fake.requests[1].messages[1].reasoning_content).toMatch(/^Practice model/);
  });

  test("a process that is paused past the lock's expiry loses the thread, and starts no further call", async () => {
    const { folder, send, ran } = await newThread(undefined, route);
    const paused = send({ messages: QUESTION }, { FAULT: "pause during multiply" });
    await until(() => existsSync(`${folder}/log`));
    const { stdout: taken } = await send({ messages: "1+2" });
    paused.child.kill("SIGCONT");
    expect([taken, (await paused).stdout]).toEqual([
      expect.stringMatching(/unknown.*1 \+ 2 = 3/),
      "rejected: thread_conflict\n",
    ]);
    expect([ran(), (await send(null)).stdout]).toEqual(["multiply add ", taken]);
  });

  test("a process that is paused as long, with no other run, goes on", async () => {
    const { folder, send } = await newThread(undefined, route);
    const paused = send({ messages: QUESTION }, { FAULT: "pause during multiply" });
    await until(() => existsSync(`${folder}/log`));
    await sleep(5000);
    paused.child.kill("SIGCONT");
    expect((await paused).stdout).toBe(WHOLE);
  });
});

test.each(["graph", "subgraph", "createAgent"])(
  "%s: a connection that drops during a call is replaced",
  async (FORM) => {
    const { send } = await newThread();
    expect(await send({ messages: QUESTION }, { FAULT: "drop during multiply", FORM })).toMatchObject({
      code: 0,
      stdout: WHOLE,
    });
  },
);

test("when the database goes away during a call, the run rejects, the process lives, and the thread goes on", async () => {
  const { send, ran } = await newThread();
  const failed = await send({ messages: QUESTION }, { FAULT: "outage during multiply" });
  await saver.pool.query(`ALTER DATABASE ${database} ALLOW_CONNECTIONS true`);
  expect(failed).toMatchObject({ code: 0, stdout: expect.stringMatching(/^rejected/), stderr: "" });
  expect([(await send(null)).stdout, ran()]).toEqual([expect.stringContaining("unknown. | 15 |"), "multiply add "]);
});

test.each(IN_BOTH_MODES)("$file resumes, compact $compact", (stored) => expectToResume(stored, saver, randomUUID()));

test.each(EXAMPLES.filter(({ kind }) => kind === "postgres"))("$file prints what it says", (example) =>
  expectToPrintAsSaid(example),
);

async function inThisProcess(options) {
  const { model } = await serve(({ messages }) =>
    messages.at(-1).content === "Go." ? calls(["spy", {}, "a"]) : "done",
  );
  const graph = createGraph({ model, tools: [spyTool().spy], checkpointer: saver, ...options });
  const id = randomUUID();
  return { id, send: (input) => graph.invoke(input, { configurable: { thread_id: id } }) };
}

test("after prune, a thread has its history and its random default, and its pause resumes", async () => {
  const { id, send } = await inThisProcess({
    approve: "interrupt",
    stateSchema: z.object({ key: z.number().default(Math.random) }),
  });
  const { key } = await send({ messages: "Hi." });
  await send({ messages: "Go." });
  await saver.prune([id]);
  expect(await send(new Command({ resume: ["a"] }))).toMatchObject({ key, messages: { length: 6 } });
});

test("with compact, a thread reads its changes without listing them, and refuses a gap", async () => {
  const { id, send } = await inThisProcess({
    compact: true,
    checkpointer: Object.assign(Object.create(saver), { list: undefined }),
  });
  await send({ messages: "Go." });
  expect((await send({ messages: "Hi." })).messages).toHaveLength(6);
  await saver.pool.query("DELETE FROM checkpoints WHERE thread_id = $1 AND metadata->>'step' = '2'", [id]);
  const graph = createGraph({ model: (await serve()).model, tools: [], checkpointer: saver, compact: true });
  await expect(graph.getState({ configurable: { thread_id: id } })).rejects.toMatchObject({
    code: "missing_checkpoint",
  });
});
