import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { type Cell, type Lesson, checkCall, withCheckImported } from "./lesson.ts";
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
    howTo: "Run each cell with Shift+Enter. To work on your own copy, start with `npm run notebooks`.",
    check: "Run your cell, then this one to check it.",
    hint: "Hint",
    solution: "Solution",
    next: "Next: ",
  },
  zh: {
    other: (file: string) => `[English](../${file})`,
    howTo: "按 Shift+Enter 运行单元格。用 `npm run notebooks` 启动，打开的就是你自己的副本。",
    check: "先运行你写的单元格，再运行下面这个来检查。",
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
    return [
      code(cell.name, cell.code, { tags: ["exercise"] }),
      markdown(`${cell.name}-how`, words.check),
      code(`${cell.name}-check`, checkCall(cell, lesson.language)),
      markdown(`${cell.name}-help`, help.join("\n\n")),
    ];
  };
  const cells = [
    markdown("how", `${words.other(`${lesson.slug}.ipynb`)} · ${words.howTo}`),
    ...withCheckImported(lesson).cells.flatMap(render),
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
