import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

export const ROOT = fileURLToPath(new URL("..", import.meta.url));
export const CLI = join(ROOT, "dist/cli/main.js");
export const TSX = join(ROOT, "node_modules/tsx/dist/cli.mjs");

const folders = [];
afterAll(() => folders.forEach((folder) => rmSync(folder, { recursive: true, force: true })));

/** A temporary folder with these files in it. `linked` gives it this project's packages. */
export function folderWith(files = {}, { linked = false } = {}) {
  const folder = mkdtempSync(join(tmpdir(), "tool-loop-"));
  folders.push(folder);
  for (const [name, content] of Object.entries({ "package.json": "{}", ...files })) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  if (linked) symlinkSync(join(ROOT, "node_modules"), join(folder, "node_modules"), "junction");
  return folder;
}

/** Resolves when the program ends. The running process is the promise's `child`. */
export function execute(program, args, { cwd = ROOT, env = {}, input, ...options } = {}) {
  const child = spawn(program, args, { cwd, env: { ...process.env, ...env }, ...options });
  const output = { stdout: "", stderr: "" };
  for (const name of Object.keys(output)) child[name].setEncoding("utf8").on("data", (text) => (output[name] += text));
  child.stdin.end(input);
  return Object.assign(
    once(child, "close").then(([code, signal]) => ({ code, signal, ...output })),
    { child, output },
  );
}

export const node = (args, options) => execute(process.execPath, args, options);

/** The command, in an empty folder unless told otherwise, and free to follow the variables it is given. */
export const cli = (args, { cwd = folderWith(), env, ...options } = {}) =>
  node([CLI, ...args], { cwd, env: { DEEPSEEK_OFFLINE: "", ...env }, ...options });

export async function until(condition) {
  for (let tries = 0; tries < 2400; tries++) {
    if (await condition()) return;
    await new Promise((resolve) => setTimeout(resolve, 25));
  }
  throw new Error("The condition never came true.");
}
