import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { type Cell, IMPORT_CHECK, type Lesson, checkCall, importsOf } from "./lesson.ts";
import { NOTEBOOKS } from "./read.ts";

export interface NotebookCell {
  cell_type: "markdown" | "code";
  id: string;
  metadata: object;
  source: string | string[];
  execution_count?: number | null;
  outputs?: { text?: string | string[] }[];
}

const WORDS = {
  en: {
    other: (file: string) => `[中文](zh/${file})`,
    howTo:
      "Run each cell with Shift+Enter. To work on your own copy, start with `npm run notebooks`. The practice model knows only arithmetic: another question gets a red HTTP 400, and nothing is broken.",
    check: "The last line checks your answer.",
    hint: "Hint",
    solution: "Solution",
    next: "Next: ",
  },
  zh: {
    other: (file: string) => `[English](../${file})`,
    howTo:
      "按 Shift+Enter 运行单元格。用 `npm run notebooks -- --lang zh` 启动，打开的就是你自己的副本。代码里的标点必须是半角的：看到 带有 `UnexpectedChar` 的语法错误，先找找有没有全角的 `，；（）“”`。`… is not defined` 是说某个名字还没有定义，重启内核之后，请从头运行一遍。练习模型只懂算术题，别的问题会得到红色的 HTTP 400，这不是故障。",
    check: "最后这一行用来检查你的答案。",
    hint: "提示",
    solution: "参考答案",
    next: "下一课：",
  },
};

/** Where the lesson's notebook is, within the notebooks' folder. */
export const notebookPath = ({ slug, language }: Lesson) => `${language === "zh" ? "zh/" : ""}${slug}.ipynb`;

/** The lesson as a notebook that has not been run. */
export function toNotebook(lesson: Lesson, next: Lesson | undefined) {
  const words = WORDS[lesson.language];
  const markdown = (id: string, source: string): NotebookCell => ({ cell_type: "markdown", id, metadata: {}, source });
  const code = (id: string, source: string, metadata = {}): NotebookCell => ({
    cell_type: "code",
    id,
    metadata,
    source,
    execution_count: null,
    outputs: [],
  });
  const folded = (summary: string, body: string) => `<details><summary>${summary}</summary>\n\n${body}\n\n</details>`;

  const render = (cell: Cell, index: number): NotebookCell[] => {
    if (cell.kind === "prose") return [markdown(`text-${index}`, cell.markdown)];
    if (cell.kind !== "exercise") return [code(cell.name, cell.code)];
    const help = [
      ...cell.hints.map((hint, at) => folded(`${words.hint} ${at + 1}`, hint)),
      folded(words.solution, `\`\`\`ts\n${cell.solution}\n\`\`\``),
    ];
    // One cell that needs no other: it runs after a restart, and code that does not parse is never checked.
    const imports = `${importsOf(lesson)}\n${IMPORT_CHECK}`;
    const source = `${imports}\n\n${cell.code}\n\n// ${words.check}\n${checkCall(cell, lesson.language)}`;
    return [code(cell.name, source, { tags: ["exercise"] }), markdown(`${cell.name}-help`, help.join("\n\n"))];
  };
  const cells = [
    markdown("how", `${words.other(`${lesson.slug}.ipynb`)} · ${words.howTo}`),
    ...lesson.cells.flatMap(render),
    ...(next ? [markdown("next", `${words.next}[${next.number}. ${next.title}](${next.slug}.ipynb)`)] : []),
  ];
  const kernelspec = { display_name: "Deno", language: "typescript", name: "deno" };
  return { cells, metadata: { kernelspec }, nbformat: 4, nbformat_minor: 5 };
}

export function storedCells(lesson: Lesson): NotebookCell[] {
  const path = join(NOTEBOOKS, notebookPath(lesson));
  return existsSync(path) ? (JSON.parse(readFileSync(path, "utf8")) as { cells: NotebookCell[] }).cells : [];
}

/** What a cell printed when its notebook was last run. */
export function storedOutput(lesson: Lesson, name: string): string {
  const outputs = storedCells(lesson).find(({ id }) => id === name)?.outputs ?? [];
  return outputs.flatMap(({ text }) => text ?? []).join("");
}
