// Turns cells of TypeScript into one script for the worker. No line moves, so an error names the learner's own.
import { typescriptLanguage } from "@codemirror/lang-javascript";
import type { SyntaxNode } from "@lezer/common";
import { transform } from "sucrase";
import { type AddProbes, type Instrumenting, instrument } from "./instrument.ts";
import type { Place, Program } from "./protocol.ts";

export interface Source {
  name: string;
  code: string;
}

export class CompileError extends Error {
  readonly place: Place;

  constructor(message: string, place: Place) {
    super(message);
    this.place = place;
  }
}

const SCOPES = new Set(["Block", "ArrowFunction", "ParamList", "ForStatement", "CatchClause"]);
const isTopLevel = ({ parent }: SyntaxNode): boolean => !parent || (!SCOPES.has(parent.name) && isTopLevel(parent));

function namesOf(code: string): { declared: Set<string>; used: Set<string> } {
  const names = { declared: new Set<string>(), used: new Set<string>() };
  typescriptLanguage.parser.parse(code).iterate({
    enter({ name, from, to, node }) {
      const isAlone = !node.nextSibling || node.nextSibling.name === "Equals";
      const declares = name === "VariableDefinition" || (node.parent?.name === "PatternProperty" && isAlone);
      if (declares && isTopLevel(node)) names.declared.add(code.slice(from, to));
      if (name === "VariableName" || (name === "PropertyDefinition" && isAlone)) names.used.add(code.slice(from, to));
    },
  });
  return names;
}

/** The last cell, after those earlier ones whose names it needs. So any cell can run at any time. */
export function withDependencies(cells: Source[]): Source[] {
  const needed = new Set<string>();
  return cells.reduceRight<Source[]>((chosen, cell) => {
    const { declared, used } = namesOf(cell.code);
    if (chosen.length > 0 && ![...declared].some((name) => needed.has(name))) return chosen;
    for (const name of used) needed.add(name);
    for (const name of declared) needed.delete(name);
    return [cell, ...chosen];
  }, []);
}

/** Sucrase takes the types out. Acorn then finds what a browser would refuse without naming a line. */
function toJavaScript(cell: Source, instrumenting: Instrumenting): string {
  try {
    const { code } = transform(cell.code, {
      transforms: ["typescript"],
      keepUnusedImports: true,
      disableESTransforms: true,
    });
    return instrument(code, instrumenting);
  } catch (error) {
    const { message, loc } = error as Error & { loc?: { line: number } };
    throw new CompileError(`SyntaxError: ${message.replace(/ \(\d+:\d+\)$/, "")}`, {
      cell: cell.name,
      line: loc?.line ?? 1,
    });
  }
}

/** Only the last cell prints. The script gives the value named `result`, if there is one. */
export function compile(sources: Source[], options: { result?: string; addProbes?: AddProbes } = {}): Program {
  const { result, addProbes } = options;
  const values = new Set(sources.flatMap(({ code }) => [...namesOf(code).used]));
  const cells: Program["cells"] = [];
  let source = '(async (__import, __at, __show, __begin, __probes) => { "use strict";';
  for (const cell of sources) {
    // Each cell is a block inside the one before, so that it may declare a name again.
    source += `${cell === sources.at(-1) ? "__begin();" : ""}{\n`;
    const firstLine = source.split("\n").length;
    cells.push({ name: cell.name, firstLine });
    source += `${toJavaScript(cell, { firstLine, values, addProbes })}\n;`;
  }
  if (result) source += `return { value: typeof ${result} === "undefined" ? undefined : ${result} };`;
  const file = `your-code-${sources.at(-1)!.name}`;
  return { file, cells, source: `${source}${"}".repeat(sources.length)}})\n//# sourceURL=${file}` };
}
