import { type ImportDeclaration, type Program, parse } from "acorn";
import { Edits } from "./edits.ts";

/** Adds the calls through which the stepper watches a script. */
export type AddProbes = (program: Program, script: string, edits: Edits) => void;

export interface Instrumenting {
  firstLine: number;
  /** The names that any cell uses as values. An import that is not among them may be of a type. */
  values: Set<string>;
  addProbes: AddProbes | undefined;
}

function toImportCall({ specifiers, source }: ImportDeclaration, values: Set<string>): string {
  const bindings = specifiers.map((each) => {
    const local = each.local.name;
    if (each.type === "ImportNamespaceSpecifier") return `const ${local} = __import(${source.raw});`;
    const imported = each.type === "ImportSpecifier" ? each.imported : undefined;
    const name = JSON.stringify(imported?.type === "Identifier" ? imported.name : (imported?.value ?? "default"));
    return `const ${local} = __import(${source.raw}${values.has(local) ? `, ${name}` : ""})[${name}];`;
  });
  return `__import(${source.raw});${bindings.join("")}`;
}

/**
 * Makes a module the body of a function, with each line where it was.
 * A statement at its top calls `__at` as it starts, and the value of the last goes to `__show`.
 */
export function instrument(script: string, { firstLine, values, addProbes }: Instrumenting): string {
  const program = parse(script, { ecmaVersion: "latest", sourceType: "module", locations: true, preserveParens: true });
  const edits = new Edits(script);
  for (const node of program.body) {
    edits.wrap(node, `;__at(${firstLine + node.loc!.start.line - 1});`);
    if (node.type === "ImportDeclaration") edits.replace(node, toImportCall(node, values));
    if (node.type === "ExportNamedDeclaration" || node.type === "ExportDefaultDeclaration") {
      edits.replace({ start: node.start, end: node.declaration?.start ?? node.end }, "");
    }
    if (node.type === "ExpressionStatement" && node === program.body.at(-1))
      edits.wrap(node.expression, "__show((", "))");
  }
  addProbes?.(program, script, edits);
  return edits.apply();
}
