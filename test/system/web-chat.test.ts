import { launchChromium } from "../chromium.js";
import { node, until } from "../processes.js";

const MINUTES = 240_000;
const servers = [];
let browser;

beforeAll(async () => {
  browser = await launchChromium();
}, MINUTES);
afterEach(() => servers.splice(0).forEach(({ child }) => child.kill("SIGKILL")));
afterAll(() => browser.close());

async function start(env) {
  const server = node(["scripts/chat.mjs"], { env: { PORT: "0", DEEPSEEK_API_KEY: "", ...env } });
  servers.push(server);
  await until(() => server.output.stdout.includes("Open "));
  return Object.assign(/http\S+/.exec(server.output.stdout), { server });
}
const refundsStarted = () => servers.flatMap(({ output }) => output.stdout.match(/Refunding \w+/g) ?? []);

async function open(visitor, url) {
  const page = await visitor.newPage();
  await page.goto(url);
  return page;
}
const button = (page, name) => page.getByRole("button", { name, exact: true });
const isIdle = (page) => button(page, "Send").click({ trial: true });
async function ask(page, question) {
  await page.getByLabel("Your question").fill(question);
  await button(page, "Send").click();
}
const receipts = (page) => page.locator(".call", { hasText: /Receipt \w{8}/ });

test(
  "on PostgreSQL, a refund happens once: after a restart, a double click, a closed tab and a reload",
  async () => {
    const { 0: url, server } = await start();
    const visitor = await browser.newContext();
    const first = await open(visitor, url);
    await ask(first, "Refund A2");
    await button(first, "Approve").click({ trial: true });
    server.child.kill("SIGKILL");
    await server;
    await start({ PORT: new URL(url).port });

    const second = await open(visitor, url);
    await button(second, "Approve").click({ trial: true });
    await button(first, "Approve").dblclick();
    await until(() => refundsStarted().length > 0);
    await button(second, "Approve").click();
    await second.getByRole("alert").getByText("Another run is at work").waitFor();
    await first.close();

    await second.reload();
    await second.getByText("The shop answered: Refunded 900 yuan.").waitFor();
    await isIdle(second);
    await second.reload();
    await receipts(second).waitFor();
    expect([refundsStarted(), await receipts(second).count()]).toEqual([["Refunding A2"], 1]);
  },
  MINUTES,
);

test(
  "with nothing set up, it streams, refuses, stops, keeps text as text, and keeps visitors apart",
  async () => {
    const [url] = await start({ POSTGRES_URL: "" });
    const page = await open(await browser.newContext(), url);
    const errors = [];
    page.on("pageerror", (error) => errors.push(error));
    expect(await page.locator(".note").innerText()).toMatch(/A script plays the model.*kept in memory.*Refund A1/);

    await ask(page, "List my orders <img src=x onerror=alert(1)>");
    await page.locator("main:has(form button:not([type]):disabled) .reasoning").waitFor();
    await page.getByText('The shop answered: [{"id":"A1"').waitFor();
    await ask(page, "Refund A1 and A2");
    await button(page, "Refuse").click();
    await page.locator(".output-error").waitFor();
    await isIdle(page);
    expect([refundsStarted(), await receipts(page).count()]).toEqual([["Refunding A1"], 1]);

    await ask(page, "Refund A2");
    await button(page, "Approve").click();
    await until(() => refundsStarted().length === 2);
    await button(page, "Stop").click();
    await page.getByText("No result yet.").waitFor();
    await ask(page, "Thanks");
    await page.getByText("I am only a script.").waitFor();
    await receipts(page).nth(1).waitFor();
    expect([errors, await page.locator("img").count(), refundsStarted().length]).toEqual([[], 0, 2]);

    const other = await open(await browser.newContext(), url);
    await isIdle(other);
    expect(await other.locator("article").count()).toBe(0);
  },
  MINUTES,
);

test("a page that is built for the browser can pause for approval, and resume", async () => {
  const { build } = await import("esbuild");
  const contents = `import { tool } from "@langchain/core/tools";
    import { Command, MemorySaver } from "@langchain/langgraph";
    import { SafeChatDeepSeek, add, createGraph, openEndpoint } from "deepseek-tool-loop";
    globalThis.result = (async () => {
      const tools = [tool(({ a, b }) => a + b, { name: "add", schema: add.schema })];
      const model = new SafeChatDeepSeek((await openEndpoint()).settings);
      const graph = createGraph({ model, tools, approve: "interrupt", checkpointer: new MemorySaver() });
      const thread = { configurable: { thread_id: "1" } };
      const { calls } = (await graph.invoke({ messages: "11+4" }, thread)).__interrupt__[0].value;
      return (await graph.invoke(new Command({ resume: [calls[0].id] }), thread)).messages.at(-1).text;
    })();`;
  const { outputFiles } = await build({
    stdin: { contents, resolveDir: "." },
    bundle: true,
    write: false,
    minify: true,
  });
  const page = await browser.newPage();
  await page.addScriptTag({ content: outputFiles[0].text });
  expect(await page.evaluate("result")).toBe("11 + 4 = 15.");
});
