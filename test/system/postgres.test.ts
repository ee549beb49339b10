import { PostgresSaver } from "@langchain/langgraph-checkpoint-postgres";
import { randomUUID } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { EXAMPLES, expectToPrintAsSaid } from "../examples.js";
import { QUESTION, serve } from "../helpers.js";
import { folderWith, node, until } from "../processes.js";
import { STORED, expectToResume } from "../stored-threads.js";

const WHOLE = `${QUESTION} |  | 6 | 15 | 3 × 2 = 6，11 + 4 = 15。\n`;
const saver = PostgresSaver.fromConnString(process.env.POSTGRES_URL);
// A database of its own, since some tests close it.
const database = `test_${Date.now()}`;
beforeAll(() => saver.setup().then(() => saver.pool.query(`CREATE DATABASE ${database}`)));
afterAll(() => saver.pool.query(`DROP DATABASE ${database} WITH (FORCE)`).finally(() => saver.end()));

async function newThread(approve) {
  const { fake } = await serve();
  const [thread, folder] = [randomUUID(), folderWith()];
  const POSTGRES_URL = process.env.POSTGRES_URL.replace(/(@[^/]*\/)\w*/, `$1${database}`);
  const send = (input, env) =>
    node(["test/fixtures/durable.mjs", JSON.stringify({ thread, log: `${folder}/log`, input, approve })], {
      env: { DEEPSEEK_BASE_URL: fake.url, POSTGRES_URL, ...env },
    });
  return { fake, folder, send, ran: () => readFileSync(`${folder}/log`, "utf8") };
}

test.each([0, 0, 10, 200])("two processes resume one approval %i ms apart, and each call runs once", async (lag) => {
  const { folder, send, ran } = await newThread("interrupt");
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
  const { fake, send, ran } = await newThread();
  expect(await send({ messages: QUESTION }, { FAULT: "kill during multiply" })).toMatchObject({ signal: "SIGKILL" });
  expect((await send(null)).stdout).toMatch(/\| Error: .* The outcome is unknown\. \| 15 \|/);
  expect([ran(), fake.requests.length]).toEqual(["multiply add ", 2]);
  expect(fake.requests[1].messages[1].reasoning_content).toMatch(/^Practice model/);
});

test("a connection that drops during a call is replaced", async () => {
  const { send } = await newThread();
  expect(await send({ messages: QUESTION }, { FAULT: "drop during multiply" })).toMatchObject({
    code: 0,
    stdout: WHOLE,
  });
});

test("when the database goes away during a call, the run rejects, the process lives, and the thread goes on", async () => {
  const { send, ran } = await newThread();
  const failed = await send({ messages: QUESTION }, { FAULT: "outage during multiply" });
  await saver.pool.query(`ALTER DATABASE ${database} ALLOW_CONNECTIONS true`);
  expect(failed).toMatchObject({ code: 0, stdout: expect.stringMatching(/^rejected/), stderr: "" });
  expect([(await send(null)).stdout, ran()]).toEqual([expect.stringContaining("unknown. | 15 |"), "multiply add "]);
});

test.each(STORED)("$file resumes", (stored) => expectToResume(stored, saver, randomUUID()));

test.each(EXAMPLES.filter(({ kind }) => kind === "postgres"))("$file prints what it says", (example) =>
  expectToPrintAsSaid(example),
);
