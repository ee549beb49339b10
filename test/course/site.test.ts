import { readFileSync } from "node:fs";
import { storedOutput } from "../../course/notebook.ts";
import { readLessons } from "../../course/read.ts";
import { node, until } from "../processes.js";
import { cellOf, codeIn, open, run, site, type, untilDone } from "./browser.ts";

const HOSTILE = `</pre><script>document.title="run"</script><img src="x.png" onerror="document.title='run'">&amp;`;
const SAVED = readFileSync("test/fixtures/saved/course-v1.json", "utf8");
const SOLVED_DECIDE = readLessons("en")[7].cells.find(({ name }) => name === "decide").solution;
const storedIn = (page) => page.evaluate(() => localStorage["deepseek-tool-loop-course"]);

test("the site stays under 1.2 MB gzipped", () => expect(Number(/(\d+) KB/.exec(site.built)[1])).toBeLessThan(1200));

test.each([...readLessons("zh"), ...readLessons("en")])(
  "$language $slug runs from its last cell to its first, and is solved",
  async (lesson) => {
    const page = await open(`${lesson.language}/${lesson.number}`, { viewport: { width: 320, height: 700 } });
    for (const { kind, name } of lesson.cells.filter((cell) => cell.name).toReversed()) {
      const cell = cellOf(page, name);
      if (kind === "node") {
        expect(await cell.locator(".outputs").textContent()).toBe(storedOutput(lesson, name));
        continue;
      }
      if (kind === "exercise") {
        expect(await run(cell)).toMatch(/^✗/);
        while (!(await cell.locator(".solution").count())) await cell.locator(".bar button").nth(1).click();
        await cell.locator(".solution button").click();
      }
      const shown = await run(cell);
      expect(await cell.locator(".failure, .refusal, .verdict:not(.passed)").allTextContents()).toEqual([]);
      // What a cell prints here is what it printed in the notebook.
      const words = (text) => text.replace(/[\s"']/g, "");
      expect(words(shown)).toContain(kind === "exercise" ? "✓" : words(storedOutput(lesson, name)));
    }
    expect(await page.locator('[aria-current="page"] .badge.solved').count()).toBe(1);
    expect((await page.locator(".prose").allInnerTexts()).join()).not.toContain("**");
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(320);
  },
  180_000,
);

describe("a cell", () => {
  test.each([
    ["a syntax error", "const a = 1;\nconst b: = 2;", 2, "SyntaxError"],
    ["a name that is declared twice", "const a = 1;\n\nconst a = 2;", 3, "SyntaxError"],
    [
      "a throw inside a function",
      'import {\n  z,\n} from "zod";\nfunction f(): void {\n  nope();\n}\nf();',
      5,
      "nope is not",
    ],
    ["an await outside an async function", "function f() {\n  await f();\n}", 2, "SyntaxError"],
    ["a library's error", 'console.log(1);\nawait multiply.invoke({ a: "x" });', 2, "did not match"],
    ["an unknown package", '\nimport fs from "node:fs";', 2, "not on this page"],
    [
      "a name that a package does not export",
      '\nimport { nope } from "zod";\nconsole.log(nope);',
      2,
      'no export named "nope"',
    ],
    ["a request to the network", 'await fetch("http://127.0.0.1:9/");', 1, "no network request"],
  ])("points at the line of %s", async (_, code, line, message) => {
    const cell = cellOf(await open("en/1"), "guard");
    expect(await run(cell, code)).toMatch(new RegExp(`Line ${line}.*${message}`));
    expect(await cell.locator(".line-failed").textContent()).toBe(code.split("\n")[line - 1]);
  });

  test("may import a type as if it were a value", async () =>
    expect(
      await run(
        cellOf(await open("en/1"), "guard"),
        'import { ToolCall } from "@langchain/core/messages";\nconst a: ToolCall[] = [];\na.length',
      ),
    ).toBe("0"));

  test("explains full-width punctuation, an error and a refusal in Chinese", async () => {
    const page = await open("zh/3");
    const cell = cellOf(page, "yours");
    await cell.scrollIntoViewIfNeeded();
    expect(await run(cell, (await codeIn(cell)).replace("(12+30)*2", "10-3"))).toMatch(
      /^练习模型需要名为 subtract 的工具.*第 1 课/,
    );
    expect(await run(cell, "console.log（1）")).toMatch(/Unexpected character.*\n.*（ 是全角.*半角的 \(/);
    expect(await run(cell, "nope")).toMatch(/nope is not defined\n.*名字 nope 没有定义/);
  });

  test("is run, and not stopped, by a double click", async () => {
    const cell = cellOf(await open("en/1"), "shown");
    await type(cell, 'await new Promise((resolve) => setTimeout(resolve, 300, "ran"))');
    await cell.getByRole("button", { name: "Run" }).dblclick();
    await untilDone(cell);
    expect(await cell.locator(".outputs").innerText()).toBe("ran");
  });

  test("loses its verdict when its code changes", async () => {
    const cell = cellOf(await open("en/8"), "decide");
    expect(await run(cell, SOLVED_DECIDE)).toMatch(/^✓/);
    await cell.locator(".cm-content").pressSequentially(" x");
    await cell.locator(".verdict").waitFor({ state: "detached" });
    expect(await cell.locator(".done").innerText()).toBe("Solved earlier");
  });

  test("uses the earlier cells as they are now, and says when the fault is in one", async () => {
    const page = await open("en/1");
    await type(cellOf(page, "setup"), "const multiply = 1;\nthrow new Error('early');");
    expect(await run(cellOf(page, "guard"), "multiply")).toMatch(/Line 2 of an earlier cell.*early/s);
    expect(await run(cellOf(page, "guard"), "1 + 1 // needs no other cell")).toBe("2");
  });

  test.each(["for (;;);", "for (;;) console.log('again');", "for (;;) await null;"])(
    "can be stopped in %s",
    async (code) => {
      const cell = cellOf(await open("en/1"), "shown");
      await type(cell, `console.log("started"); ${code}`);
      await cell.page().keyboard.press("Shift+Enter");
      await cell.locator(".outputs").getByText("started").waitFor();
      await cell.getByRole("button", { name: "Stop" }).click();
      expect(await cell.locator(".outputs").innerText()).toMatch(/Stopped.$/);
      expect(await run(cell, "6 * 7")).toBe("42");
    },
  );

  test("shows a tool's text as text", async () => {
    const page = await open("en/4");
    const code = `const text = ${JSON.stringify(HOSTILE)};
      console.log(text, show([new ToolMessage({ content: text, tool_call_id: text })])); throw text;`;
    expect((await run(cellOf(page, "chain"), code)).split(HOSTILE)).toHaveLength(5);
    expect(await page.locator("main img, main script").count()).toBe(0);
  });

  test("offers to be the model when the practice model refuses", async () => {
    const cell = cellOf(await open("zh/4"), "chain");
    expect(await run(cell, 'show([await model.invoke("你好")])')).toMatch(/^练习模型只懂[^\n]*。\s+你来当模型$/);
    await cell.getByRole("button", { name: "你来当模型" }).click();
    await cell.locator("textarea").fill("你也好");
    await cell.getByRole("button", { name: "发出回复" }).click();
    await untilDone(cell);
    expect(await cell.locator(".said").textContent()).toBe("你也好");
  });
});

test("you be the model: a broken call, a call, an unknown tool and an answer", async () => {
  const cell = cellOf(await open("en/model"), "program");
  const press = (name) => cell.getByRole("button", { name }).click();
  await press("Start");
  for (const args of ['{"city": ', '{"city": "杭州"}']) {
    await press("Ask for weather");
    await cell.locator("input").fill(args);
    await press("Send the reply");
  }
  await press("Ask for another tool");
  await cell.getByLabel("The tool's name").fill("forecast");
  await press("Send the reply");
  await cell.getByText("forecast()").waitFor();
  expect(await cell.locator(".row.failed .said").allTextContents()).toEqual([
    'weather({"city": )',
    expect.stringContaining("not valid JSON"),
    expect.stringContaining("forecast"),
  ]);
  await cell.locator("textarea").fill("Yes.");
  await press("Send the reply");
  await untilDone(cell);
  expect((await cell.locator(".said").allTextContents()).slice(1)).toEqual([
    'weather({"city": )',
    expect.stringContaining("not valid JSON"),
    'weather(city: "杭州")',
    "杭州: 12 °C, rain",
    "forecast()",
    expect.stringContaining("forecast"),
    "Yes.",
  ]);
});

describe("saved work", () => {
  test("code and progress survive a reload, and can be reset", async () => {
    const page = await open("en/8");
    const [cell, solution] = [cellOf(page, "decide"), SOLVED_DECIDE];
    await run(cell, solution);
    await cell.locator(".done").waitFor();
    await page.reload();
    await cell.scrollIntoViewIfNeeded();
    expect([await codeIn(cell), await page.locator(".badge.solved").count()]).toEqual([solution, 1]);
    await page.getByRole("button", { name: "Reset this lesson" }).click();
    await cell.getByText("This approves everything").waitFor();
    const empty = { version: 1, code: {}, solved: [] };
    expect(JSON.parse(await storedIn(page))).toEqual({ ...empty, replaced: { "8/decide": [solution] } });
    await page.getByRole("button", { name: "Delete all" }).click();
    expect(JSON.parse(await storedIn(page))).toEqual(empty);
  });

  test("what Reset and the solution replaced comes back, on a phone and after a reload", async () => {
    const page = await open("en/8", { viewport: { width: 320, height: 700 }, hasTouch: true });
    const cell = cellOf(page, "decide");
    const tap = (name) => cell.getByRole("button", { name, exact: true }).tap();
    await type(cell, "first");
    await tap("Reset");
    await type(cell, "second");
    for (const name of ["Hint", "Hint", "Show the solution", "Put it in the editor", "Reset"]) await tap(name);
    await page.reload();
    for (const code of ["second", "first", "second"]) {
      await tap("Bring back my code");
      await cell.locator(".cm-line").getByText(code, { exact: true }).waitFor();
      expect(await codeIn(cell)).toBe(code);
    }
  });

  test("version 1 opens whole, and a change keeps the rest of it", async () => {
    const page = await open("", { stored: SAVED, locale: "en-US" });
    expect(await codeIn(page.locator(".side.manual"))).toContain("// kept");
    expect(await page.locator(".badge.solved").count()).toBe(1);
    expect(await page.evaluate(() => document.documentElement.style.colorScheme)).toBe("dark");
    await page.getByRole("link", { name: "3. 把结果发回去" }).click();
    expect(await run(cellOf(page, "yours"))).toBe("kept");
    await type(cellOf(page, "calls"), "1");
    const before = JSON.parse(SAVED);
    expect(JSON.parse(await storedIn(page))).toEqual({ ...before, code: { ...before.code, "3/calls": "1" } });
  });

  test.each([
    ["a later version's", '{"version":2,"code":{},"solved":[]}'],
    ["damaged", '{"version":1,"co'],
  ])("%s work is never written over", async (_, stored) => {
    const page = await open("en/1", { stored });
    expect(await run(cellOf(page, "shown"), "6 * 7")).toBe("42");
    expect(await page.getByRole("alert").textContent()).toContain("not being saved");
    expect(await storedIn(page)).toBe(stored);
  });

  test("two tabs keep each other's work", async () => {
    const first = await open("en/1");
    const second = await first.context().newPage();
    await second.goto(first.url());
    await type(cellOf(first, "shown"), "1");
    await until(async () => (await storedIn(second))?.includes("1/shown"));
    await type(cellOf(second, "guard"), "2");
    expect(JSON.parse(await storedIn(second)).code).toEqual({ "1/shown": "1", "1/guard": "2" });
  });
});

test("the language switch keeps the place and the output", async () => {
  const page = await open("en/5");
  const cell = cellOf(page, "condition");
  await run(cell);
  const { y } = await cell.boundingBox();
  await page.getByRole("link", { name: "中文" }).dispatchEvent("click");
  await page.getByRole("heading", { name: "小结" }).waitFor();
  expect(Math.abs((await cell.boundingBox()).y - y)).toBeLessThan(120);
  expect(await cell.locator(".outputs").innerText()).toContain("__end__");
});

test("Back returns to the place that was left", async () => {
  const page = await open("en/5");
  const heading = page.getByRole("heading", { name: "Common mistakes" });
  await heading.evaluate((element) => element.scrollIntoView());
  const { y } = await heading.boundingBox();
  await page.getByRole("link", { name: "You be the model" }).dispatchEvent("click");
  await cellOf(page, "program").waitFor();
  await page.goBack();
  await cellOf(page, "condition").waitFor();
  await until(async () => Math.abs((await heading.boundingBox()).y - y) < 120);
  expect(await page.evaluate(() => scrollY)).toBeGreaterThan(1000);
});

describe("the stepper", () => {
  async function openStepper(scenario, options) {
    const page = await open("en", options);
    const stepper = page.locator(".stepper");
    if (scenario) await page.getByRole("combobox").selectOption(scenario);
    await untilDone(stepper);
    const press = (name) => page.getByRole("button", { name, exact: true }).click();
    const texts = (selector) => page.locator(selector).allTextContents();
    const rerun = async () => (await press("Run"), await untilDone(stepper), press("Last step"));
    return { page, press, texts, rerun };
  }

  test("steps through the article's question, forwards and back", async () => {
    const { page, press, texts } = await openStepper();
    const state = async () => ({
      line: (await texts(".manual .line-current")).join().trim(),
      node: (await texts(".node.lit")).join(),
      rows: (await texts(".graph .said")).length,
    });
    const states = [await state()];
    for (let step = 2; step <= 16; step++) states.push((await press("Step forward"), await state()));
    expect(states.map(({ node }) => node[0] ?? "-").join("")).toBe("Smmm-ttttt-mmm-E");
    expect(states.map(({ rows }) => rows).join("")).toBe("1113333335555666");
    expect([1, 3, 4, 5].map((step) => states[step].line)).toEqual(
      ["llmWithTools.invoke", "push(aiMessage)", "if (!aiMessage", "selectedTool.invoke"].map((part) =>
        expect.stringContaining(part),
      ),
    );
    expect(await texts(".difference")).toEqual([expect.stringMatching(/^No difference/)]);

    for (let step = 15; step >= 12; step--) {
      await page.keyboard.press("ArrowLeft");
      expect(await state()).toEqual(states[step - 1]);
    }
    expect(await page.locator(".manual .join").count()).toBe(2);
    expect(JSON.parse(`[${(await texts(".manual pre mark")).join("")}]`).map(({ role }) => role)).toEqual([
      "assistant",
      "tool",
      "tool",
    ]);
  });

  test("marks where the graph loads before it has saved", async () => {
    const { page, texts } = await openStepper("save-then-load");
    const goTo = page.getByRole("button", { name: "Go to that step" });
    await goTo.first().click();
    expect(await texts(".graph .caption")).toEqual(["Starts load()."]);
    await goTo.last().click();
    expect(await texts(".row.differs .said")).toEqual(["the note", "nothing"]);
  });

  test("keeps nothing of a run once its question is edited", async () => {
    const { page, press, texts } = await openStepper("save-then-load");
    await press("Last step");
    await page.getByRole("textbox", { name: "Question" }).fill("1+1");
    expect((await texts(".difference, .caption, .said, .slider i")).join("")).toBe("");
  });

  test("on a phone, the side that was hidden is at the current step", async () => {
    const { page, press } = await openStepper("long-task", { viewport: { width: 320, height: 700 } });
    await press("Last step");
    await press("LangGraph");
    const below = (list) => list.scrollHeight - list.clientHeight - list.scrollTop;
    expect(await page.locator(".graph .history > div").evaluate(below)).toBeLessThan(2);
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(320);
  });

  test("draws a long node name inside its box", async () => {
    const { page, rerun } = await openStepper();
    const graph = page.locator(".side.graph");
    await type(graph, (await codeIn(graph)).replaceAll('"model"', '"ask_the_model_for_its_next_reply"'));
    await rerun();
    const room = (nodes) => nodes.map(({ children: [box, text] }) => box.getBBox().width > text.getBBox().width);
    expect(await page.locator(".diagram .node").evaluateAll(room)).toEqual([true, true, true, true]);
  });

  test("every scenario can be stepped to its end", async () => {
    const { page, press, texts } = await openStepper();
    const endings = {};
    for (const name of await page.locator("option").evaluateAll((options) => options.map(({ value }) => value))) {
      await page.getByRole("combobox").selectOption(name);
      await untilDone(page.locator(".stepper"));
      await press("Last step");
      endings[name] = (await texts(".caption")).map((caption) => caption.split(/[ :,]/)[0]).join();
    }
    expect(endings).toMatchObject({
      own: "Finished,Finished",
      "second-turn": "Finished,Finished",
      "tool-throws": "Crashed,Finished",
      "long-task": "Finished,Crashed",
      "never-stops": "It,Crashed",
    });
  }, 180_000);

  test("runs the learner's question and the learner's loop, and can be stopped", async () => {
    const { page, press, texts, rerun } = await openStepper();
    const manual = page.locator(".side.manual");
    await page.getByRole("textbox", { name: "Question" }).fill("10减3再乘2");
    await rerun();
    expect((await texts(".graph .said")).at(-1)).toBe("(10 - 3) × 2 = 14。");

    const code = await codeIn(manual);
    await type(
      manual,
      code.replace("await selectedTool.invoke(toolCall)", `new ToolMessage(${JSON.stringify(HOSTILE)}, toolCall.id)`),
    );
    await rerun();
    expect(await texts(".row.differs .said")).toEqual([HOSTILE, "7"]);

    await type(manual, code.replace("for (;;) {", "for (;;) { continue;"));
    await press("Run");
    await press("Stop");
    await press("Reset");
    await rerun();
    expect(await texts(".difference")).toEqual([expect.stringMatching(/^No difference/)]);
  });

  test("works from a server too", async () => {
    const serving = node(["site/run.mjs", "serve", "--out", `${site.folder}/served`, "--port", "0"]);
    try {
      await until(() => serving.output.stdout.includes("http"));
      const { texts } = await openStepper("chain", { base: /http\S+/.exec(serving.output.stdout)[0] });
      expect(await texts(".said")).toEqual(["(12+30)*2", "(12+30)*2"]);
    } finally {
      serving.child.kill();
      await serving;
    }
    // It builds the site again.
  }, 300_000);
});
