import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { EXAMPLES, expectToPrintAsSaid } from "../examples.js";
import { QUESTION, serve } from "../helpers.js";
import { folderWith, node } from "../processes.js";

test.each([
  ["before add", "multiply add "],
  ["during add", "multiply add add "],
])("killed %s, the thread is resumed from POSTGRES_URL by another process", async (moment, expectedRuns) => {
  const { fake } = await serve();
  const log = `${folderWith()}/log`;
  const args = ["test/fixtures/durable.mjs", randomUUID(), log];
  const env = { DEEPSEEK_BASE_URL: fake.url };

  expect(await node([...args, QUESTION], { env: { ...env, DIE: moment } })).toMatchObject({
    signal: "SIGKILL",
    stderr: "",
  });
  expect((await node(args, { env })).stdout).toBe("3 × 2 = 6，11 + 4 = 15。\n");
  expect(readFileSync(log, "utf8")).toBe(expectedRuns);
  expect(fake.requests).toHaveLength(2);
  expect(fake.requests[1].messages[1].reasoning_content).toMatch(/^Practice model/);
});

test.each(EXAMPLES.filter(({ kind }) => kind === "postgres"))("$file prints what it says", (example) =>
  expectToPrintAsSaid(example),
);
