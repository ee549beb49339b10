// lab: open the learner's copy of the notebooks. update: write them from course/lessons/. check: fail if one is stale.
import { execFile, spawnSync } from "node:child_process";
import { constants, copyFileSync, existsSync, mkdirSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { isDeepStrictEqual, parseArgs, promisify } from "node:util";
import { register } from "tsx/esm/api";

register({ tsconfig: false });
const { LANGUAGES, languageOf, systemLocale } = await import("../course/language.ts");
const { notebookPath, storedCells, toNotebook } = await import("../course/notebook.ts");
const { NOTEBOOKS, ROOT, readLessons } = await import("../course/read.ts");

// Later versions of Deno lose outputs under nbconvert.
const PACKAGES = ["jupyterlab=4", "nbconvert", "deno=2.8.0"];
const prefix = join(ROOT, ".jupyter");
const env = { ...process.env, PATH: join(prefix, "bin") + delimiter + process.env.PATH, JUPYTER_PREFER_ENV_PATH: "1" };
const [mode, ...extra] = process.argv.slice(2);

function run(program, args, options) {
  const { status, error } = spawnSync(program, args, { stdio: "inherit", ...options });
  if (error) throw error;
  if (status !== 0) process.exit(status ?? 1);
}

function install() {
  const conda = ["micromamba", "mamba", "conda"].find((name) => !spawnSync(name, ["--version"]).error);
  if (!conda) {
    console.error(
      "JupyterLab comes from conda-forge, so this needs micromamba, mamba or conda: https://mamba.readthedocs.io",
    );
    console.error("The lessons also run with Node alone: npm run site, or npm run lesson -- 1");
    process.exit(1);
  }
  console.error("Installing JupyterLab and the Deno kernel into .jupyter/, once.");
  const from = ["--override-channels", "--channel", "conda-forge"];
  run(conda, ["create", "--yes", "--quiet", "--prefix", prefix, ...from, ...PACKAGES]);
}

function configure() {
  const kernel = {
    argv: ["deno", "jupyter", "--quiet", "--kernel", "--conn", "{connection_file}"],
    // An error is shown as its message. A stack would be of the library's files, and of code that Deno rewrote.
    env: { NO_COLOR: "1", DENO_NO_UPDATE_CHECK: "1", DENO_V8_FLAGS: "--stack-trace-limit=0" },
    display_name: "Deno",
    language: "typescript",
  };
  const folder = join(prefix, "share/jupyter/kernels/deno");
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, "kernel.json"), JSON.stringify(kernel));
  // JupyterLab's own scripts are CommonJS, and would otherwise take our "type": "module".
  writeFileSync(join(prefix, "package.json"), '{ "type": "commonjs" }\n');
}

/** JupyterLab sees only the copies, so that the learner's work changes no tracked file. */
function openLab() {
  const { values, tokens } = parseArgs({
    args: extra,
    options: { lang: { type: "string" } },
    strict: false,
    tokens: true,
  });
  const ours = tokens
    .filter(({ name }) => name === "lang")
    .flatMap(({ index, inlineValue }) => (inlineValue ? [index] : [index, index + 1]));
  const mine = join(NOTEBOOKS, "my-notebooks");
  for (const path of LANGUAGES.flatMap(readLessons).map(notebookPath)) {
    mkdirSync(dirname(join(mine, path)), { recursive: true });
    if (!existsSync(join(mine, path))) copyFileSync(join(NOTEBOOKS, path), join(mine, path), constants.COPYFILE_EXCL);
  }
  const first = notebookPath(readLessons(languageOf(values.lang ?? systemLocale(process.env)))[0]);
  const flags = [`--LabApp.default_url=/lab/tree/${first}`, "--LabApp.extension_manager=readonly"];
  run("jupyter", ["lab", ...flags, ...extra.filter((_, index) => !ours.includes(index))], { cwd: mine, env });
}

async function execute(notebook) {
  const flags = [
    "--stdin",
    "--stdout",
    "--to=notebook",
    "--execute",
    "--log-level=WARN",
    "--ExecutePreprocessor.record_timing=False",
    "--CoalesceStreamsPreprocessor.enabled=True",
  ];
  const options = { cwd: NOTEBOOKS, env: { ...env, DEEPSEEK_OFFLINE: "1" }, maxBuffer: 2 ** 28 };
  const running = promisify(execFile)("jupyter", ["nbconvert", ...flags], options);
  running.child.stdin.end(JSON.stringify(notebook));
  const { stdout } = await running.catch(({ stderr }) => {
    console.error(stderr.replace(/^[^]*CellExecutionError: /, ""));
    process.exit(1);
  });
  return stdout;
}

/** Runs the notebook, and then its code again from the last cell to the first, which must change no output. */
async function checkAnyOrder(notebook, path) {
  const code = notebook.cells.filter((cell) => cell.cell_type === "code");
  const again = code.toReversed().map((cell) => ({ ...cell, id: `${cell.id}-again` }));
  const { cells } = JSON.parse(await execute({ ...notebook, cells: [...code, ...again] }));
  const shownBy = (id) => cells.find((cell) => cell.id === id).outputs.map(({ text, data }) => text ?? data);
  for (const { id } of code.filter((cell) => !isDeepStrictEqual(shownBy(cell.id), shownBy(`${cell.id}-again`)))) {
    console.log(`${path}: the cell ${id} shows something else when it is run again`);
    process.exitCode = 1;
  }
}

async function refresh(language) {
  const lessons = readLessons(language);
  for (const lesson of lessons.filter(({ number }) => extra.length === 0 || extra.includes(String(number)))) {
    const notebook = toNotebook(lesson, lessons[lesson.number]);
    // The code is the same in both languages, so they share this work.
    if (mode === "check" && LANGUAGES[lesson.number % 2] === language)
      await checkAnyOrder(notebook, notebookPath(lesson));
    const executed = await execute(notebook);
    const isFresh = isDeepStrictEqual(JSON.parse(executed).cells, storedCells(lesson));
    const path = join(NOTEBOOKS, notebookPath(lesson));
    if (mode === "update") writeFileSync(path, executed);
    else if (!isFresh) process.exitCode = 1;
    const state = isFresh ? "fresh" : mode === "update" ? "updated" : "STALE. Run npm run notebooks:update";
    console.log(`${notebookPath(lesson)}: ${state}`);
  }
}

if (!existsSync(join(prefix, "bin/jupyter"))) install();
configure();
if (mode === "lab") openLab();
else await Promise.all(LANGUAGES.map(refresh));
