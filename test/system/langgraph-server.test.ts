import { build } from "esbuild";
import { readFileSync } from "node:fs";
import { launchChromium } from "../chromium.js";
import { QUESTION, serve } from "../helpers.js";
import { ROOT, execute, folderWith, until } from "../processes.js";
import { STORED } from "../stored-threads.js";

// `seed` puts a pinned thread into the server's own checkpointer.
const GRAPHS = `
import { Annotation, StateGraph } from "@langchain/langgraph";
import { SafeChatDeepSeek, createGraph } from "${ROOT}dist/esm/index.js";
import { checkpointerOf } from "${ROOT}dist/esm/upstream.js";
import { startFakeDeepSeek } from "${ROOT}dist/esm/testing.js";
import { loadThread, storedTools } from "${ROOT}test/fixtures/pinned-threads.mjs";

const model = new SafeChatDeepSeek((await startFakeDeepSeek({ script: () => "done" })).settings);
export const stored = createGraph({ model, tools: storedTools([]), approve: "interrupt" });
const payer = await startFakeDeepSeek({ script: [{ calls: [{ name: "pay", args: { n: 1 } }] }, "All done."] });
export const paid = createGraph({ model: new SafeChatDeepSeek(payer.settings), tools: storedTools([]), approve: "interrupt" });
export const seed = new StateGraph(Annotation.Root({ file: Annotation(), id: Annotation() }))
  .addNode("load", ({ file, id }, config) => loadThread(file, checkpointerOf(config), id))
  .addEdge("__start__", "load")
  .compile();`;

let server;
let url;
async function post(path, body) {
  const init = { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(body) };
  return (await fetch(url + path, init)).json();
}

beforeAll(async () => {
  const { fake } = await serve();
  await fake.close();
  url = fake.url;
  const config = JSON.parse(readFileSync("langgraph.json", "utf8"));
  const graphs = {
    agent: ROOT + config.graphs.agent,
    stored: "./graphs.mjs:stored",
    paid: "./graphs.mjs:paid",
    seed: "./graphs.mjs:seed",
  };
  const folder = folderWith(
    { "langgraph.json": JSON.stringify({ ...config, graphs }), "graphs.mjs": GRAPHS },
    { linked: true },
  );
  const flags = ["--port", new URL(url).port, "--config", `${folder}/langgraph.json`];
  server = execute("npm", ["run", "studio", "--", ...flags], { detached: true });
  await until(() => fetch(`${url}/ok`).catch(() => server.child.exitCode !== null));
}, 300_000);
afterAll(() => process.kill(-Number(server.child.pid), "SIGKILL"));

test("the LangGraph server answers with the five messages, and goes on with the thread", async () => {
  const { thread_id: id } = await post("/threads", {});
  const ask = (content) =>
    post(`/threads/${id}/runs/wait`, { assistant_id: "agent", input: { messages: [{ role: "user", content }] } });
  const { messages } = await ask(QUESTION);
  expect(messages.map(({ content }) => content)).toEqual([QUESTION, "", "6", "15", "3 × 2 = 6，11 + 4 = 15。"]);
  expect(messages).toBeValidHistory();
  expect((await ask("1+2")).messages).toHaveLength(9);
});

test.each(STORED.filter(({ state }) => state !== "subgraph"))(
  "$file resumes on the server",
  async ({ file, inputs, results }) => {
    const [{ thread_id: id }, { thread_id: other }] = [await post("/threads", {}), await post("/threads", {})];
    await post(`/threads/${other}/runs/wait`, { assistant_id: "seed", input: { file, id } });
    // The server learns a thread's graph from its first run.
    for (const input of inputs.length > 0 ? inputs : [null]) {
      const given = input?.resume ? { command: { resume: input.resume } } : { input };
      await post(`/threads/${id}/runs/wait`, { assistant_id: "stored", ...given });
    }
    const { messages } = (await (await fetch(`${url}/threads/${id}/state`)).json()).values;
    expect(messages.filter(({ type }) => type === "tool").map(({ content }) => content)).toEqual(results);
    expect(messages.at(-1).content).toBe("done");
  },
);

test("the docs' component for useStream shows a call, and approves it", async () => {
  const [, component] = /```jsx\n([^]*?)```/.exec(readFileSync("docs/web-chat.md", "utf8"));
  const contents = `${component.replace("http://127.0.0.1:2024", url).replace('"agent"', '"paid"')}
    import { createRoot } from "react-dom/client";
    createRoot(document.body.appendChild(document.createElement("div"))).render(<Chat />);`;
  const stdin = { contents, loader: "jsx", resolveDir: ROOT };
  const nodePaths = [`${ROOT}examples/web-chat/node_modules`];
  const { outputFiles } = await build({ stdin, nodePaths, bundle: true, jsx: "automatic", write: false });
  const browser = await launchChromium();
  try {
    const page = await browser.newPage();
    await page.goto(`${url}/ok`);
    await page.addScriptTag({ content: outputFiles[0].text });
    await page.locator("input[name=question]").fill("Pay.");
    await page.keyboard.press("Enter");
    await page.getByRole("button", { name: "Approve" }).click();
    await page.getByText("All done.").waitFor();
    expect(await page.locator("form").innerText()).toContain("paid 1");
  } finally {
    await browser.close();
  }
}, 240_000);
