// The lessons as the page needs them: prose as HTML, and code laid out for a narrower column.
import { typescriptLanguage } from "@codemirror/lang-javascript";
import { classHighlighter, highlightCode } from "@lezer/highlight";
import { Marked } from "marked";
import { format } from "prettier";
import type { Language } from "../course/language.ts";
import type { Cell, Lesson } from "../course/lesson.ts";
import { storedOutput } from "../course/notebook.ts";
import { quote, readLessons } from "../course/read.ts";
import { SCENARIOS } from "../src/testing/compare/scenarios.js";
import { SCENARIOS_IN_CHINESE, SCENARIO_TITLES } from "./scenario-titles.ts";
import type { Content, PageCell, PageLesson } from "./src/content.ts";

const [LESSON_WIDTH, STEPPER_WIDTH] = [94, 76];

const layOut = async (code: string, printWidth = LESSON_WIDTH) =>
  (await format(code, { parser: "typescript", printWidth })).trimEnd();

const escape = (text: string) => text.replace(/[&<>]/g, (char) => `&#${char.charCodeAt(0)};`);

const listing = (html: string) => `<pre class="listing"><code>${html}</code></pre>`;

function highlight(code: string): string {
  let html = "";
  const add = (text: string, classes = "") => {
    html += classes ? `<span class="${classes}">${escape(text)}</span>` : escape(text);
  };
  highlightCode(code, typescriptLanguage.parser.parse(code), classHighlighter, add, () => add("\n"));
  return listing(html);
}

const markdown = new Marked({
  async: true,
  async walkTokens(token) {
    if (token.type === "code" && token.lang === "ts") token.text = await layOut(token.text as string);
  },
  renderer: { code: ({ text, lang }) => (lang === "ts" ? highlight(text) : listing(escape(text))) },
});
const toHtml = async (text: string) => markdown.parse(text);

async function toPageCell(lesson: Lesson, cell: Cell): Promise<PageCell> {
  if (cell.kind === "prose") return { kind: "prose", html: await toHtml(cell.markdown) };
  const { name } = cell;
  const code = await layOut(cell.code);
  if (cell.kind === "exercise") {
    const [hints, solution] = [await Promise.all(cell.hints.map(toHtml)), await layOut(cell.solution)];
    return { kind: "exercise", name, code, hints, solution, solutionHtml: highlight(solution) };
  }
  if (cell.kind === "run") return { kind: "run", name, code };
  const output = storedOutput(lesson, name);
  if (!output)
    throw new Error(`Lesson ${lesson.number} has no stored output for ${name}. Run npm run notebooks:update.`);
  return { kind: "node", name, html: highlight(code), output };
}

const readPages = (language: Language): Promise<PageLesson[]> =>
  Promise.all(
    readLessons(language).map(async (lesson) => ({
      number: lesson.number,
      title: lesson.title,
      cells: await Promise.all(lesson.cells.map((cell) => toPageCell(lesson, cell))),
    })),
  );

/** The function alone, with no types: the stepper is about its few lines. */
const forStepper = (path: string) => layOut(quote(path).replace(/: [A-Z]\w+(\[\])?(?=[,)])/g, ""), STEPPER_WIDTH);

const scenarios = SCENARIOS.map(({ name, options }) => {
  const title = SCENARIO_TITLES[name];
  if (!title) throw new Error(`Give the scenario ${name} a title in site/scenario-titles.ts.`);
  return { name, title, question: options.messages as string, inChinese: SCENARIOS_IN_CHINESE[name] };
});

export const readContent = async (): Promise<Content> => ({
  scenarios,
  lessons: { en: await readPages("en"), zh: await readPages("zh") },
  loops: {
    manual: await forStepper("src/tutorial/plain-loop.ts"),
    graph: await forStepper("src/tutorial/plain-graph.ts"),
  },
});
