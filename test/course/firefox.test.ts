// The site's main paths in Firefox. Playwright drives only its own build of Firefox, so these use Puppeteer.
import { createRequire } from "node:module";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { storedOutput } from "../../course/notebook.ts";
import { readLessons } from "../../course/read.ts";
import { ROOT, execute, folderWith, node } from "../processes.js";

const folder = folderWith();
let browser, context, page, troubles;

beforeAll(async () => {
  const { code, stderr } = await node(["site/run.mjs", "build", "--out", folder]);
  if (code !== 0) throw new Error(stderr);
  const driver = join(ROOT, "test/course/puppeteer");
  const installed = await execute("npm", ["ci", "--include=dev", "--prefer-offline", "--no-audit"], { cwd: driver });
  if (installed.code !== 0) throw new Error(installed.stderr);
  const puppeteer = createRequire(join(driver, "package.json"))("puppeteer-core");
  const executablePath =
    process.env.FIREFOX ?? (await execute("which", ["firefox-esr", "firefox"])).stdout.split("\n")[0];
  browser = await puppeteer.launch({ browser: "firefox", executablePath });
}, 300_000);
afterAll(() => browser.close());

async function open(route) {
  troubles = [];
  context = await browser.createBrowserContext();
  page = await context.newPage();
  page.on("pageerror", (error) => troubles.push(String(error)));
  await page.setViewport({ width: 1280, height: 900 });
  await page.goto(`${pathToFileURL(folder)}/index.html#/${route}`);
}
afterEach(async () => {
  await context.close();
  if (troubles.length > 0) throw new Error(troubles.join("\n"));
});

const cellOf = (name) => `[data-cell="${name}"]`;
const texts = (selector) => page.$$eval(selector, (all) => all.map(({ textContent }) => textContent));
const untilDone = (part) => page.waitForSelector(`${part}[data-status="done"]`);

/** Resolves once the page has been drawn again. */
async function press(part, label = "") {
  await page.waitForSelector(part);
  await page.$$eval(
    `${part} button`,
    (buttons, wanted) => {
      buttons.find((button) => (button.ariaLabel ?? button.textContent).includes(wanted)).click();
      return new Promise((resolve) => setTimeout(resolve));
    },
    label,
  );
}

async function type(part, code) {
  await page.focus(`${part} .cm-content`);
  await page.keyboard.down("Control");
  await page.keyboard.press("a");
  await page.keyboard.up("Control");
  await page.keyboard.type(code);
}

async function run(cell) {
  await press(`${cell} .bar`);
  await untilDone(cell);
  return (await texts(`${cell} .outputs`)).join();
}

test.each(readLessons("zh"))(
  "$slug runs, and is solved",
  async (lesson) => {
    await open(`zh/${lesson.number}`);
    for (const { kind, name } of lesson.cells.filter((cell) => cell.kind === "run" || cell.kind === "exercise")) {
      const cell = cellOf(name);
      if (kind === "exercise") {
        expect(await run(cell)).toMatch(/^✗/);
        for (const label of ["提示", "提示", "看参考答案", "填入编辑器"]) await press(cell, label);
        expect(await run(cell)).toMatch(/^✓/);
      } else {
        const bare = (text) => text.replace(/[\s"']/g, "");
        expect(bare(await run(cell))).toContain(bare(storedOutput(lesson, name)));
        expect(await texts(`${cell} :is(.failure, .refusal)`)).toEqual([]);
      }
    }
  },
  180_000,
);

test("an error points at its line, and an endless loop can be stopped", async () => {
  await open("en/1");
  const cell = cellOf("shown");
  await type(cell, "const f = () =>\nnope();\nf();");
  expect(await run(cell)).toMatch(/^Line 2.*nope is not defined/);
  await type(cell, 'console.log("started"); for (;;);');
  await press(cell, "Run");
  await page.waitForSelector(`${cell} .outputs pre`);
  await press(cell, "Stop");
  expect(await texts(`${cell} .outputs`)).toEqual(["startedStopped."]);
});

test("typed code survives a reset and a reload", async () => {
  await open("en/1");
  const cell = cellOf("shown");
  await type(cell, "6 * 7");
  await press(cell, "Reset");
  await page.reload();
  await press(cell, "Bring back");
  expect(await run(cell)).toBe("42");
});

test("the stepper runs both sides, marks a difference, and finds a failing line", async () => {
  await open("en");
  await untilDone(".stepper");
  await press(".transport", "Last step");
  expect(await texts(".caption")).toEqual(["Finished, with an answer.", "Finished, with an answer."]);

  await page.select("select", "save-then-load");
  await page.waitForSelector(".partings");
  await press(".partings > :last-child");
  expect(await texts(".row.differs .said")).toEqual(["the note", "nothing"]);

  await type(".manual", "const plainLoop = async (llm, tools, messages) =>\nmessages.push(nope);");
  await press(".ask", "Run");
  await page.waitForSelector(".partings");
  await press(".transport", "Last step");
  expect(await texts(".manual .line-failed")).toEqual([expect.stringContaining("nope")]);
});

test("you be the model: a call and an answer", async () => {
  await open("en/model");
  const cell = cellOf("program");
  await press(cell, "Start");
  await press(".be-the-model", "Ask for weather");
  await press(".be-the-model", "Send");
  await page.waitForSelector(".be-the-model .row.result");
  await page.type("textarea", "Yes.");
  await press(".be-the-model", "Send");
  await untilDone(cell);
  expect((await texts(".said")).slice(2)).toEqual([": 12 °C, rain", "Yes."]);
});
