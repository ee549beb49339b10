// The command on a real terminal, which `script` provides.
import { CLI, execute } from "../processes.js";

test.each([80, 0])("ask answers on a terminal that reports %d columns", async (columns) => {
  const line = `stty cols ${columns} rows 24; exec "$NODE" "$CLI" ask 1+2 --offline`;
  const env = { NODE: process.execPath, CLI, TERM: "xterm", CI: undefined };
  const { code, stdout } = await execute("script", ["-qec", line, "/dev/null"], { env, timeout: 30_000 });
  expect([code, stdout.includes("1 + 2 = 3."), stdout.length < 5000]).toEqual([0, true, true]);
});
