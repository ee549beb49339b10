import { execFileSync } from "node:child_process";
import { cpSync, existsSync, readFileSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Language } from "../language.ts";
import { ROOT } from "../read.ts";
import { WORDS } from "./words.ts";

interface Manifest {
  name: string;
  version: string;
  devDependencies: Record<string, string>;
}

/** Lesson 9's assistant as a project of its own, with this package packed into it. */
export function makeProject(folder: string, language: Language): void {
  if (existsSync(folder) && readdirSync(folder).length > 0) throw new Error(WORDS[language].notEmpty(folder));
  cpSync(join(ROOT, "course/assistant"), folder, { recursive: true });
  const npm = process.env.npm_execpath;
  const pack = ["pack", "--ignore-scripts", "--silent", "--pack-destination", folder];
  execFileSync(npm ? process.execPath : "npm", npm ? [npm, ...pack] : pack, { cwd: ROOT });

  const { name, version, devDependencies } = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8")) as Manifest;
  const versionsOf = (...names: string[]) => Object.fromEntries(names.map((each) => [each, devDependencies[each]]));
  const manifest = {
    name: "my-assistant",
    private: true,
    type: "module",
    scripts: { start: "tsx main.ts", test: "jest", typecheck: "tsc" },
    dependencies: { [name]: `file:${name}-${version}.tgz`, ...versionsOf("@langchain/core", "zod") },
    devDependencies: versionsOf("@jest/globals", "@swc/core", "@swc/jest", "@types/node", "jest", "tsx", "typescript"),
    jest: {
      setupFilesAfterEnv: [`${name}/jest`],
      transform: { "\\.ts$": "@swc/jest" },
      // An import names "./tools.js", and the file is tools.ts.
      moduleNameMapper: { "^(\\.{1,2}/.*)\\.js$": ["$1.js", "$1.ts"] },
    },
  };
  writeFileSync(join(folder, "package.json"), `${JSON.stringify(manifest, null, 2)}\n`);
  writeFileSync(join(folder, ".gitignore"), "node_modules/\n.env\n");
  console.log(WORDS[language].madeProject(folder));
}
