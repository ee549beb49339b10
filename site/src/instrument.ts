import { type AnyNode, type ImportDeclaration, parse } from "acorn";
import { simple } from "acorn-walk";

function toImportCall({ specifiers, source }: ImportDeclaration): string {
  const module = `__import(${source.raw})`;
  const bindings = specifiers.map((each) => {
    if (each.type === "ImportNamespaceSpecifier") return `const ${each.local.name} = ${module};`;
    if (each.type === "ImportDefaultSpecifier") return `const ${each.local.name} = ${module}.default;`;
    const name = each.imported.type === "Identifier" ? each.imported.name : each.imported.value;
    return `const ${each.local.name} = ${module}[${JSON.stringify(name)}];`;
  });
  return `${module};${bindings.join("")}`;
}

/**
 * Makes a module the body of a function, with each line where it was.
 * A statement calls `__at` as it starts, and the value of the last goes to `__show`.
 */
export function instrument(script: string, firstLine: number, everyStatement: boolean): string {
  const program = parse(script, { ecmaVersion: "latest", sourceType: "module", locations: true });
  const edits: { from: number; to: number; text: string }[] = [];
  const replace = (from: number, to: number, text: string) =>
    edits.push({ from, to, text: text + script.slice(from, to).replace(/[^\n]/g, "") });
  const insert = (at: number, text: string) => replace(at, at, text);
  const report = ({ start, end, loc }: AnyNode) => {
    const decides = /^(if|while)\b.*tool_calls/.test(script.slice(start, end));
    insert(start, `;__at(${firstLine + loc!.start.line - 1}, ${decides});`);
  };

  for (const node of program.body) {
    report(node);
    if (node.type === "ImportDeclaration") replace(node.start, node.end, toImportCall(node));
    if (node.type === "ExportNamedDeclaration" || node.type === "ExportDefaultDeclaration") {
      replace(node.start, node.declaration?.start ?? node.end, "");
    }
    if (node.type === "ExpressionStatement" && node === program.body.at(-1)) {
      insert(node.expression.start, "__show((");
      insert(node.expression.end, "))");
    }
  }
  if (everyStatement) simple(program, { BlockStatement: ({ body }) => body.forEach(report) });

  const inOrder = edits.toSorted((a, b) => a.from - b.from);
  return inOrder.reduceRight((text, edit) => text.slice(0, edit.from) + edit.text + text.slice(edit.to), script);
}
