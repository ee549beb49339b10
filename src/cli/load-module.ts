import { Console } from "node:console";
import { statSync } from "node:fs";
import { resolve } from "node:path";
import { isServerTool } from "../deepseek/api-types.js";
import { ToolLoopError, reasonOf } from "../errors.js";
import { type Fields, asRecord } from "../support/json.js";
import type { AnyLoop } from "../testing/compare/observe.js";
import { type ServerTool, type Tool, isTool } from "../tools/guard.js";
import { add, multiply } from "../tutorial/tools.js";

type Refuse = (why: string) => Error;

const refuser = (what: string, file: string) => (why: string) =>
  new ToolLoopError("invalid_file", `Cannot load ${what} from ${file}: ${why}`);

/** A user's module, in JavaScript or TypeScript, ESM or CommonJS. */
async function loadModule(file: string, bad: Refuse): Promise<Fields> {
  if (!statSync(file, { throwIfNoEntry: false })?.isFile()) throw bad("there is no such file. Check the path.");
  // What it logs must not end up in the result on stdout.
  Object.assign(console, new Console(process.stderr));
  const { createJiti } = await import("jiti");
  const path = resolve(file);
  try {
    return await createJiti(path, { fsCache: false, interopDefault: false }).import<Fields>(path);
  } catch (error) {
    const missing = /Cannot find (?:module|package) '(@[^/']+\/[^/']+|\w[^/':]*)[/']/.exec(reasonOf(error))?.[1];
    const reason = reasonOf(error).split("\nRequire stack")[0]!;
    throw bad(
      missing ? `it imports ${missing}. Run "npm install ${missing}" beside it.` : `${reason.trim()}. Fix the file.`,
    );
  }
}

// Any other exported object with a `type` is the module's own data.
const isAnyTool = (value: unknown): value is Tool | ServerTool => isTool(value) || isServerTool(value);

/** Every tool that a module exports, alone or in an array. With no file: the tutorial's two. */
export async function loadTools(file: string | undefined): Promise<(Tool | ServerTool)[]> {
  if (file === undefined) return [multiply, add];
  const bad = refuser("tools", file);
  const module = await loadModule(file, bad);
  const exported = (isAnyTool(module) ? [module] : Object.values(module)).flatMap((value) =>
    Array.isArray(value) || isAnyTool(value) ? [value] : Object.values(asRecord(value)),
  );
  const lists = exported.map((value): unknown[] => [value].flat()).filter((list) => list.some(isAnyTool));
  const tools = [...new Set(lists.flat())];
  if (tools.length > 0 && tools.every(isAnyTool)) return tools;
  throw bad(
    `${tools.length > 0 ? "its array holds something that is not a tool" : "it exports no tool"}. Export tools made with tool() from @langchain/core/tools.`,
  );
}

/** A module's default export, or else the only function that it exports. */
export async function loadLoop(file: string): Promise<AnyLoop> {
  const bad = refuser("a loop", file);
  const module = await loadModule(file, bad);
  // CommonJS that was compiled from ESM has its default one level further down.
  const main = asRecord(module.default).default ?? module.default ?? module;
  if (typeof main === "function") return main as AnyLoop;
  const form = "(model, tools, messages) => messages";
  if ("invoke" in asRecord(main)) {
    throw bad(`it exports a graph with its own model. Export a function that builds it: (model, tools) => graph.`);
  }
  const functions = Object.entries(asRecord(main)).filter(([, value]) => typeof value === "function");
  if (functions.length === 1) return functions[0]![1] as AnyLoop;
  const found = functions.map(([name]) => name).join(", ") || "no function";
  throw bad(`it exports ${found}. Make the loop its default export: ${form}.`);
}
