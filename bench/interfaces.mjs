// Wall-clock times of what is not a loop's CPU: the command, the displays, slow tools, token delay.
import { tool } from "@langchain/core/tools";
import { MemorySaver } from "@langchain/langgraph";
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { register } from "tsx/esm/api";
import { SafeChatDeepSeek, keepWithin, runGraph, runManual } from "../dist/esm/index.js";
import { toMessage } from "../dist/esm/messages/build.js";
import { messageSerializer, startFakeDeepSeek } from "../dist/esm/testing.js";
import { Lock } from "../dist/esm/threads/lock.js";
import { median, time } from "./measure.mjs";
import measureTesting from "./testing.mjs";

const ROOT = fileURLToPath(new URL("..", import.meta.url));
const LOOPS = Object.entries({ runManual, runGraph });

const node = (...args) => time(() => execFileSync(process.execPath, args, { cwd: ROOT, stdio: "ignore" }));
const command = (...args) => node("dist/cli/main.js", ...args);

const history = (length) =>
  Array.from({ length: length / 4 }, (_, n) => [
    { role: "user", content: `第 ${n} 个问题：what is ${n} plus 1?` },
    {
      role: "assistant",
      content: "",
      reasoning_content: "Let me think about <this>. ".repeat(10),
      tool_calls: [{ id: `call_${n}`, type: "function", function: { name: "add", arguments: `{"a":${n},"b":1}` } }],
    },
    { role: "tool", tool_call_id: `call_${n}`, content: String(n + 1) },
    { role: "assistant", content: `It is ${n + 1}.\nAnything else?`, reasoning_content: "Done." },
  ]).flat();

async function* onHistories() {
  const folder = mkdtempSync(join(tmpdir(), "bench-"));
  for (const length of [8, 10_000, 100_000]) {
    const [wire, file, size] = [
      history(length),
      join(folder, "messages.json"),
      `${length.toLocaleString("en")} messages`,
    ];
    const messages = wire.map(toMessage);
    writeFileSync(file, JSON.stringify(wire));
    yield [`Serializer, ${size}`, await time(() => messageSerializer.serialize(messages, { indent: "  " }, ""), 3)];
    const trim = keepWithin(32_000);
    yield [`\`keepWithin\`, ${size}`, await time(() => trim(messages), 3)];
    yield [`\`check\`, ${size}, whole command`, await command("check", file)];
  }
  rmSync(folder, { recursive: true });
}

async function* slowTools() {
  const slow = tool(({ ms }) => sleep(ms, "ok"), {
    name: "slow",
    schema: { type: "object" },
    metadata: { annotations: { readOnlyHint: true } },
  });
  const calls = [100, 300, 200, 250, 150].map((ms) => ({ name: "slow", args: { ms } }));
  const fake = await startFakeDeepSeek({ script: ({ messages }) => (messages.length === 1 ? { calls } : "done") });
  const model = new SafeChatDeepSeek(fake.settings);
  for (const [name, run] of LOOPS) {
    yield [
      `\`${name}\`, five read-only tools of 100 to 300 ms`,
      await time(() => run({ model, tools: [slow], trustHints: true, messages: "Go." }), 3),
    ];
  }
  await fake.close();
}

/** Each token is the time at which it was written. */
async function* tokenDelay() {
  const event = (content, reason) =>
    `data: ${JSON.stringify({ choices: [{ delta: { content }, finish_reason: reason }] })}\n\n`;
  const stamp = async (response) => {
    for (let token = 0; token < 50; token++) await sleep(10).then(() => response.write(event(`${performance.now()}`)));
    response.end(event("", "stop"));
  };
  const server = createServer((_request, response) => void stamp(response));
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  const model = new SafeChatDeepSeek({
    apiKey: "bench-key",
    configuration: { baseURL: `http://127.0.0.1:${server.address().port}` },
  });
  for (const [name, run] of LOOPS) {
    const delays = [];
    await run({
      model,
      tools: [],
      messages: "Go.",
      onEvent: ({ text }) => text && delays.push(performance.now() - text),
    });
    yield [`\`${name}\`, from the server's write to \`onEvent\``, median(delays)];
  }
  server.close();
}

async function* lock() {
  const saver = new MemorySaver();
  const hold = async () => (await Lock.acquire(saver, { configurable: { thread_id: "1" } }, {})).release();
  yield ["Taking and releasing the lock in memory, a new thread", await time(hold)];
  await time(hold, 2000);
  yield ["Taking and releasing the lock in memory, after 2,000 runs", await time(hold)];
}

async function* exerciseChecks() {
  register({ tsconfig: false });
  const { EXERCISES, judgeSource } = await import("../test/course/judging.ts");
  for (const [kind, field] of Object.entries({ "a right answer": "solution", "the unfinished code": "code" })) {
    const times = [];
    for (const exercise of EXERCISES) times.push(await time(() => judgeSource(exercise.name, exercise[field]), 1));
    yield [`An exercise's check of ${kind}, the median exercise`, median(times)];
    yield [`An exercise's check of ${kind}, the slowest exercise`, Math.max(...times)];
  }
}

/** Gives [what, milliseconds]. */
export async function* measureInterfaces() {
  yield ["A bare Node start", await node("-e", "0")];
  yield ["`--help`", await command("--help")];
  yield [
    "Importing stock LangChain and LangGraph",
    await node("-e", 'import("@langchain/deepseek"); import("@langchain/langgraph")'),
  ];
  for (const engine of ["manual", "graph"]) {
    yield [`\`ask --offline --engine ${engine}\``, await command("ask", "(12+30)*2", "--offline", "--engine", engine)];
  }
  yield* slowTools();
  yield* tokenDelay();
  yield* onHistories();
  yield* lock();
  yield* measureTesting();
  yield* exerciseChecks();
}
