import { readFileSync, readdirSync } from "node:fs";
import { exercisesOf, parseLesson } from "../../course/lesson.ts";
import { notebookPath, storedCells, toNotebook } from "../../course/notebook.ts";
import { NOTEBOOKS, readLessons } from "../../course/read.ts";

const [english, chinese] = [readLessons("en"), readLessons("zh")];
const proseOf = ({ cells }) => cells.map(({ markdown = "" }) => markdown.replace(/```[^]*?```/g, "")).join("\n");
const headingsOf = (lesson) =>
  proseOf(lesson)
    .match(/(?<=^## ).*/gm)
    .join("\n");
const codeOf = ({ cells }) =>
  cells.map(({ kind, name, code }) => [kind, name, code?.replace(/\/\/ .*|"[^"\n]*"/g, "")]);

test("there are nine lessons, and a notebook for each in each language", () => {
  const files = english.map(notebookPath);
  expect(files).toHaveLength(9);
  for (const folder of [NOTEBOOKS, `${NOTEBOOKS}/zh`]) {
    expect(readdirSync(folder).filter((file) => /^\d.*\.ipynb$/.test(file))).toEqual(files);
  }
});

describe.each(english.map((lesson, index) => [lesson.slug, lesson, chinese[index]]))("%s", (_, en, zh) => {
  test("has its terms, steps, mistakes, exercise and summary in both languages", () => {
    expect(headingsOf(en)).toMatch(/^Terms\nStep 1: [^]*Step 4: [^]*\nCommon mistakes\nExercise.*\nSummary$/);
    expect(headingsOf(zh)).toMatch(/^术语\n第 1 步：[^]*第 4 步：[^]*\n常见错误\n练习.*\n小结$/);
    expect(headingsOf(zh).split("\n")).toHaveLength(headingsOf(en).split("\n").length);
  });

  test("has a thousand Chinese characters of prose", () =>
    expect(proseOf(zh).match(/\p{Script=Han}/gu).length).toBeGreaterThanOrEqual(1000));

  test("has the same code in both languages, and hints before each solution", () => {
    expect(codeOf(zh)).toEqual(codeOf(en));
    for (const { hints, solution } of [en, zh].flatMap(exercisesOf))
      expect([hints.length, !!solution]).toEqual([2, true]);
  });

  test.each([
    ["English", en, english],
    ["Chinese", zh, chinese],
  ])("its %s notebook is fresh (else run npm run notebooks:update)", (_, lesson, all) => {
    const written = (cells) => cells.map(({ id, source }) => [id, [source].flat().join("")]);
    expect(written(storedCells(lesson))).toEqual(written(toNotebook(lesson, all[lesson.number]).cells));
    // Jupyter shows these in red.
    const outputs = storedCells(lesson).flatMap((cell) => cell.outputs ?? []);
    expect(outputs.filter(({ name, output_type: type }) => name === "stderr" || type === "error")).toEqual([]);
  });
});

test("every cell under which a learner may have saved work is still there", () => {
  const keys = english.flatMap(({ number, cells }) => cells.flatMap(({ name }) => (name ? `${number}/${name}` : [])));
  expect(new Set(keys).size).toBe(keys.length);
  expect(keys).toEqual(expect.arrayContaining(JSON.parse(readFileSync("test/fixtures/saved/course-v1-keys.json"))));
});

test("text that belongs to no language is refused, and not dropped", () =>
  expect(() => parseLesson("1-a", "<!-- en -->\n# 1. A\n```ts run a\n1;\n```\nLost.", "en", String)).toThrow(/Lost/));

test("a string in a cell is in the lesson's language", () => {
  const source = '<!-- en -->\n# 1. A\n<!-- zh -->\n# 1. 甲\n```ts run a\nf("Hi. | 你好。", "a | b", "Go | 走");\n```';
  expect(["en", "zh"].map((language) => parseLesson("1-a", source, language, String).cells[1].code)).toEqual([
    'f("Hi.", "a | b", "Go");',
    'f("你好。", "a | b", "走");',
  ]);
});

test("in a notebook, an exercise imports, defines and checks in one cell, so no older answer is ever checked", () => {
  for (const lesson of english) {
    for (const { name, code } of exercisesOf(lesson)) {
      const checking = toNotebook(lesson).cells.filter(({ source }) => source.includes(`check({ ${name} }`));
      expect(checking).toMatchObject([{ id: name, source: expect.stringContaining(`"#course/check";\n\n${code}`) }]);
    }
  }
});
