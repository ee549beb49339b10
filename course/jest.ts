// Lesson 7 runs the real Jest. Each cell gets a fresh copy of snapshot-demo/, so it can run again at any time.
import { spawnSync } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { NOTEBOOKS, ROOT } from "./read.ts";

/** Times, stack frames and quoted source, which differ between runs or hide the diff. */
const NOISE = /^(Time:|Ran all test suites|\s+at |\s+>? *\d* *\|).*\n| \([\d.]+ m?s\)/gm;

export interface Demo {
  /** Runs Jest, and prints its report. */
  jest(...flags: string[]): void;
  edit(file: string, from: string, to: string): void;
  snapshot(): string;
  deleteSnapshot(): void;
}

export function inDemo(use: (demo: Demo) => void): void {
  mkdirSync(join(NOTEBOOKS, ".build"), { recursive: true });
  const folder = mkdtempSync(join(NOTEBOOKS, ".build/demo-"));
  const read = (file: string) => readFileSync(join(folder, file), "utf8");
  const snapshot = "__snapshots__/order.test.cjs.snap";
  try {
    cpSync(join(ROOT, "course/snapshot-demo"), folder, { recursive: true });
    use({
      jest(...flags) {
        const args = [join(ROOT, "node_modules/jest/bin/jest.js"), "--ci=false", "--verbose", "--no-color", ...flags];
        // With npm's variables, Jest would advise running this lesson's script with -u.
        const env = { PATH: process.env.PATH, SystemRoot: process.env.SystemRoot ?? "" };
        const { stderr, error } = spawnSync("node", args, { cwd: folder, env, encoding: "utf8" });
        if (error) throw error;
        console.log(
          stderr
            .replace(NOISE, "")
            .replace(/\n{3,}/g, "\n\n")
            .trimEnd(),
        );
      },
      edit: (file, from, to) => writeFileSync(join(folder, file), read(file).replace(from, to)),
      snapshot: () =>
        read(snapshot)
          .replace(/^\/\/.*\n/, "")
          .trimEnd(),
      deleteSnapshot: () => rmSync(join(folder, snapshot)),
    });
  } finally {
    rmSync(folder, { recursive: true });
  }
}
