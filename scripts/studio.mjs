// Serves langgraph.json on this machine. The server is fetched on demand, as most users never need it.
import { spawnSync } from "node:child_process";

const env = { LANGGRAPH_CLI_NO_ANALYTICS: "1", LANGSMITH_TRACING: "false", ...process.env };
const server = [
  "--yes",
  "--package=@langchain/langgraph-cli@1.7.0",
  "--",
  "langgraphjs",
  "dev",
  "--host=127.0.0.1",
  "--no-browser",
];
const { status } = spawnSync(
  process.execPath,
  [process.env.npm_execpath, "exec", ...server, ...process.argv.slice(2)],
  { env, stdio: "inherit" },
);
process.exitCode = status ?? 1;
