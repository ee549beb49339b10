import { pathToFileURL } from "node:url";
import { launchChromium } from "../chromium.js";
import { folderWith, node } from "../processes.js";

export const site = { folder: folderWith(), built: "" };
let browser;
const opened = [];

beforeAll(async () => {
  const { code, stdout, stderr } = await node(["site/run.mjs", "build", "--out", site.folder]);
  if (code !== 0) throw new Error(stderr);
  site.built = stdout;
  browser = await launchChromium();
}, 300_000);
afterAll(() => browser.close());

// Every test also shows that there was no console error, and no request but for the site's own files.
afterEach(async () => {
  const ended = opened.splice(0);
  await Promise.all(ended.map(({ context }) => context.close()));
  const troubles = ended.flatMap((each) => each.troubles);
  if (troubles.length > 0) throw new Error(troubles.join("\n"));
});

export async function open(route, { stored, base = `${pathToFileURL(site.folder)}/index.html`, ...view } = {}) {
  const context = await browser.newContext(view);
  const troubles = [];
  opened.push({ context, troubles });
  const own = ["index.html", "app.js", "worker.js", "style.css"].map((file) => new URL(file, base).href);
  const isOwn = (url) => /^(blob|data):/.test(url) || [base, ...own].includes(url.split("#")[0]);
  context.on("request", (request) => isOwn(request.url()) || troubles.push(request.url()));
  context.on("console", (message) => troubles.push(message.text()));
  context.on("weberror", (error) => troubles.push(String(error.error())));
  if (stored)
    await context.addInitScript(
      (text) => location.hash && (localStorage["deepseek-tool-loop-course"] ??= text),
      stored,
    );
  const page = await context.newPage();
  page.on("dialog", (dialog) => dialog.accept());
  await page.goto(`${base}#/${route}`);
  return page;
}

export const cellOf = (page, name) => page.locator(`[data-cell="${name}"]`);
export const codeIn = async (part) => (await part.locator(".cm-line").allTextContents()).join("\n");

export async function type(part, code) {
  await part.locator(".cm-content").click();
  await part.page().keyboard.press("ControlOrMeta+a");
  await part.page().keyboard.insertText(code);
}

export const untilDone = (part) => part.and(part.page().locator('[data-status="done"]')).waitFor();

/** Runs a cell, with this code in it if there is any, and gives what it shows. */
export async function run(cell, code) {
  if (code) await type(cell, code);
  await cell.locator(".bar button").first().click();
  await untilDone(cell);
  return cell.locator(".outputs").innerText();
}
