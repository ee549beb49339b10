// One contender on one workload. Each message asks for a sample of that many milliseconds.
import assert from "node:assert/strict";
import { CONTENDERS, toolRuns } from "./contenders.mjs";
import { WORKLOADS, expectationOf } from "./workloads.mjs";

const [name, workload, port] = process.argv.slice(2);
const { replies, stream = false, crowd = 1 } = WORKLOADS[workload];
const expected = expectationOf(replies());
const converse = await CONTENDERS[name](`http://127.0.0.1:${port}/${name}`, stream);

async function checkedConversation() {
  let heard = 0;
  assert.equal(await converse((text) => (heard += text.length)), expected.answer);
  if (stream) assert.equal(heard, expected.characters, "every token reaches the caller");
}

async function sample(milliseconds) {
  const [cpuBefore, runsBefore, deadline] = [process.cpuUsage(), toolRuns.count, performance.now() + milliseconds];
  let conversations = 0;
  do {
    await Promise.all(Array.from({ length: crowd }, checkedConversation));
    conversations += crowd;
  } while (performance.now() < deadline);
  const { user, system } = process.cpuUsage(cpuBefore);
  assert.equal(toolRuns.count - runsBefore, conversations * expected.results.length, "every tool runs once");
  return { cpu: (user + system) / 1000 / conversations, megabytes: process.resourceUsage().maxRSS / 1024 };
}

process.on("message", (milliseconds) => void sample(milliseconds).then((result) => process.send(result)));
process.on("disconnect", () => process.exit());
process.send("ready");
