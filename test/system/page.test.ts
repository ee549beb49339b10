import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";
import { calls, serve } from "../helpers.js";
import { cli, execute, folderWith } from "../processes.js";

const HOSTILE = `</div></style><script>document.title="run"</script><img src="x.png">"'&amp;${"W".repeat(300)}`;
let browser;

beforeAll(async () => {
  const executablePath = process.env.CHROMIUM ?? (await execute("which", ["chromium"])).stdout.trim();
  browser = await chromium.launch({ executablePath });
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
  expect(await page.locator(".call").first().innerText()).toMatch(/multiply\(3, 2\).*\n↳ 6/);
  const reasoning = page.locator("details .text").first();
  expect(await reasoning.isVisible()).toBe(false);
  await page.locator("summary").first().click();
  expect(await reasoning.isVisible()).toBe(true);
  expect([await page.locator(".bar").count(), await page.locator("svg").count()]).toEqual([8, 2]);
});

test.each([
  ["light", "rgb(0, 0, 0)"],
  ["dark", "rgb(255, 255, 255)"],
])("every scenario fits a phone in %s", async (colorScheme, color) => {
  const { page } = await open([], { colorScheme, viewport: { width: 360, height: 700 } });
  expect([await scrollsSideways(page), await page.evaluate("getComputedStyle(document.body).color")]).toEqual([
    false,
    color,
  ]);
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
