// lab: open the notebooks. update: run them and store their outputs. check: fail on stale outputs.
import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { FOLDER, LESSONS } from "./lessons.mjs";

// Later versions of Deno lose outputs under nbconvert.
const PACKAGES = ["jupyterlab=4", "nbconvert", "deno=2.8.0"];
const prefix = join(FOLDER, "..", ".jupyter");
const kernel = join(prefix, "share/jupyter/kernels/deno");
const [mode, ...extra] = process.argv.slice(2);

function run(program, args, options) {
  const { status, stdout, error } = spawnSync(program, args, { stdio: "inherit", maxBuffer: 2 ** 28, ...options });
  if (error) throw error;
  if (status !== 0) process.exit(status ?? 1);
  return stdout;
}

function install() {
  const conda = ["micromamba", "mamba", "conda"].find((name) => !spawnSync(name, ["--version"]).error);
  if (!conda) {
    console.error(
      "JupyterLab comes from conda-forge, so this needs micromamba, mamba or conda: https://mamba.readthedocs.io",
    );
    console.error("The lessons also run with Node alone: npm run lesson -- 1");
    process.exit(1);
  }
  console.error("Installing JupyterLab and the Deno kernel into .jupyter/, once.");
  run(conda, [
    "create",
    "--yes",
    "--quiet",
    "--prefix",
    prefix,
    "--override-channels",
    "--channel",
    "conda-forge",
    ...PACKAGES,
  ]);
  mkdirSync(kernel, { recursive: true });
  const argv = ["deno", "jupyter", "--quiet", "--kernel", "--conn", "{connection_file}"];
  const env = { NO_COLOR: "1", DENO_NO_UPDATE_CHECK: "1" };
  writeFileSync(
    join(kernel, "kernel.json"),
    JSON.stringify({ argv, env, display_name: "Deno", language: "typescript" }),
  );
}

function jupyter(args, variables, options) {
  const env = {
    ...process.env,
    PATH: `${join(prefix, "bin")}:${process.env.PATH}`,
    JUPYTER_PREFER_ENV_PATH: "1",
    ...variables,
  };
  return run("jupyter", args, { cwd: FOLDER, env, ...options });
}

function execute({ file }) {
  const flags = [
    "--to=notebook",
    "--execute",
    "--stdout",
    "--log-level=WARN",
    "--ExecutePreprocessor.record_timing=False",
    "--CoalesceStreamsPreprocessor.enabled=True",
  ];
  return jupyter(["nbconvert", ...flags, file], { DEEPSEEK_OFFLINE: "1" }, { stdio: ["ignore", "pipe", "inherit"] });
}

if (!existsSync(join(kernel, "kernel.json"))) install();
if (mode === "lab")
  jupyter(
    ["lab", `--LabApp.default_url=/lab/tree/notebooks/${LESSONS[0].file}`, ...extra],
    {},
    { cwd: join(FOLDER, "..") },
  );
for (const lesson of mode === "lab" ? [] : LESSONS) {
  const executed = execute(lesson);
  const outputsOf = ({ cells }) => cells.map((cell) => cell.outputs);
  const isFresh = isDeepStrictEqual(outputsOf(JSON.parse(executed)), outputsOf(lesson.notebook));
  if (mode === "update") writeFileSync(join(FOLDER, lesson.file), executed);
  else if (!isFresh) process.exitCode = 1;
  console.log(
    `${lesson.file}: ${isFresh ? "fresh" : mode === "update" ? "updated" : "STALE. Run npm run notebooks:update"}`,
  );
}
