import { Console } from "node:console";
import { statSync } from "node:fs";
import { resolve } from "node:path";
import { ToolLoopError, reasonOf } from "../errors.js";
import { asRecord } from "../support/json.js";
import { type Tool, isTool } from "../tools/wrap.js";
import { add, multiply } from "../tutorial/tools.js";

/** Every tool that a module exports, alone or in an array. With no file: the tutorial's two. */
export async function loadTools(file: string | undefined): Promise<Tool[]> {
  if (file === undefined) return [multiply, add];
  const bad = (why: string) => new ToolLoopError("invalid_file", `Cannot load tools from ${file}: ${why}`);
  if (!statSync(file, { throwIfNoEntry: false })?.isFile()) throw bad("there is no such file. Check the path.");

  // What the tools log must not end up in the result on stdout.
  Object.assign(console, new Console(process.stderr));
  const { createJiti } = await import("jiti");
  const path = resolve(file);
  const module = await createJiti(path, { fsCache: false, interopDefault: false })
    .import<object>(path)
    .catch((error: unknown) => {
      const missing = /Cannot find (?:module|package) '(@[^/']+\/[^/']+|\w[^/':]*)[/']/.exec(reasonOf(error))?.[1];
      const reason = reasonOf(error).split("\nRequire stack")[0]!;
      throw bad(
        missing ? `it imports ${missing}. Run "npm install ${missing}" beside it.` : `${reason.trim()}. Mend the file.`,
      );
    });

  const exported = Object.values(module).flatMap((value) =>
    Array.isArray(value) || isTool(value) ? [value] : Object.values(asRecord(value)),
  );
  const lists = exported.map((value): unknown[] => [value].flat()).filter((list) => list.some(isTool));
  const tools = [...new Set(lists.flat())];
  if (tools.length > 0 && tools.every(isTool)) return tools;
  throw bad(
    `${tools.length > 0 ? "its array holds something that is not a tool" : "it exports no tool"}. Export tools made with tool() from @langchain/core/tools.`,
  );
}
