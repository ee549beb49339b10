import { build } from "esbuild";
import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { launchChromium } from "../chromium.js";
import { calls, serve } from "../helpers.js";
import { ROOT, cli, folderWith } from "../processes.js";

const HOSTILE = `</div></style><script>document.title="run"</script><img src="x.png">"'&amp;${"W".repeat(300)}`;
let browser;

beforeAll(async () => {
  browser = await launchChromium();
});
afterAll(() => browser.close());

async function open(args, { env, ...view } = {}) {
  const file = `${folderWith()}/page.html`;
  expect((await cli(["compare", ...args, "--html", file], { env })).code).toBe(0);
  const page = await browser.newPage(view);
  const loaded = [];
  page.on("request", (request) => loaded.push(request.url()));
  await page.goto(pathToFileURL(file).href);
  expect(loaded).toHaveLength(1);
  return { page, html: readFileSync(file, "utf8") };
}
const scrollsSideways = (page) => page.evaluate("document.documentElement.scrollWidth > innerWidth");

test("two columns, each call with its result, folded reasoning, a timeline and the diagrams", async () => {
  const { page } = await open(["article"]);
  const [left, right] = await Promise.all([0, 1].map((index) => page.locator("section").nth(index).boundingBox()));
  expect([left.y, left.x < right.x]).toEqual([right.y, true]);
  expect(await page.locator(".turn.tool").first().innerText()).toMatch(/messages\[2\]\n#1 multiply\(3, 2\).*\n↳ 6/);
  const reasoning = page.locator("details .text").first();
  expect(await reasoning.isVisible()).toBe(false);
  await page.locator("summary").first().click();
  expect(await reasoning.isVisible()).toBe(true);
  expect([await page.locator(".bar").count(), await page.locator("svg").count()]).toEqual([8, 2]);
});

test.each([
  ["light", "rgb(0, 0, 0)"],
  ["dark", "rgb(255, 255, 255)"],
])(
  "on a phone in %s it is short, every scenario fits, and there is a way back to the top",
  async (colorScheme, color) => {
    const { page } = await open([], { colorScheme, viewport: { width: 360, height: 700 } });
    expect(await page.evaluate("document.documentElement.scrollHeight")).toBeLessThan(3500);
    for (const summary of await page.locator(".scenario > summary").all()) await summary.click();
    await page.getByRole("link", { name: "Top" }).click();
    expect(await page.evaluate("scrollY")).toBe(0);
    expect([await scrollsSideways(page), await page.evaluate("getComputedStyle(document.body).color")]).toEqual([
      false,
      color,
    ]);
  },
);

test("it explains the pairs, numbers the card that a difference cites, and gives the bars an axis", async () => {
  const { page } = await open(["save-then-load"]);
  expect(await page.locator("ul").innerText()).toMatch(/Plain pair: .*\nGuarded pair: /);
  expect(await page.locator(".note b").first().innerText()).toBe("First difference: messages[3]");
  expect(await page.locator(".first .role code").allInnerTexts()).toEqual(["messages[3]", "messages[3]"]);
  expect(await page.locator(".axis").first().innerText()).toMatch(/^0 ms\n\d+ ms\n\d+ ms$/);
});

test("hostile text from the user and the model is shown as text", async () => {
  const { fake } = await serve([{ reasoning: HOSTILE, ...calls([HOSTILE, HOSTILE, HOSTILE]) }, HOSTILE]);
  const { page, html } = await open([HOSTILE], {
    env: { DEEPSEEK_BASE_URL: fake.url },
    viewport: { width: 360, height: 700 },
  });
  expect(html).not.toMatch(/<script|<img/);
  expect([await page.locator(".turn > .text").last().innerText(), await scrollsSideways(page)]).toEqual([
    HOSTILE,
    false,
  ]);
});

test("the serializer, show, showGraph, compareLoops and gradeLoop run in a browser, minified and with no shim", async () => {
  const contents = `
    import { SafeChatDeepSeek, add, createGraph, runManual, show, showGraph } from "./src/index.ts";
    import { compareLoops, createMessageSerializer, gradeLoop, startFakeDeepSeek } from "./src/testing.ts";
    const rich = (value) => value[Symbol.for("Jupyter.display")]()["text/html"];
    globalThis.run = async () => {
      const result = await compareLoops({ tools: [add], messages: "1加2等于多少" });
      const model = new SafeChatDeepSeek((await startFakeDeepSeek()).settings);
      return {
        difference: result.difference,
        snapshot: createMessageSerializer({ mask: [/3/] }).serialize(result.graph.messages, { indent: "  " }, ""),
        table: rich(show(result.graph.messages)),
        diagram: rich(await showGraph(createGraph({ model, tools: [add] }))),
        verdicts: [...new Set((await gradeLoop(runManual)).map(({ verdict }) => verdict))],
      };
    };`;
  const { outputFiles } = await build({
    stdin: { contents, resolveDir: ROOT },
    bundle: true,
    minify: true,
    write: false,
  });
  const page = await browser.newPage();
  await page.goto(pathToFileURL(`${folderWith({ "page.html": "" })}/page.html`).href);
  await page.addScriptTag({ content: outputFiles[0].text });
  expect(await page.evaluate("run()")).toEqual({
    difference: null,
    snapshot: expect.stringContaining('tool #1 add: "<pattern 1>"'),
    table: expect.stringContaining("<b>add(1, 2)</b>"),
    diagram: expect.stringContaining("data:image/svg+xml;base64,PHN2Zy"),
    verdicts: ["right"],
  });
});
