// Small changes to a solution, of the kinds that a learner makes by mistake.
import { parsers } from "prettier/plugins/babel";

const OPERATORS = { "===": ["!==", "="], "<=": ["<", ">", ">="], "&&": ["||"], "??": ["&&"], "-": ["+", "*"] };
const isFunction = ({ type }) => /Function/.test(type);
const isCall = ({ type }) => /^(Optional)?CallExpression$|^NewExpression$/.test(type);

/** Each node of the code, with the nodes around it. Types are left out, as nothing checks them. */
function* walk(node, around = []) {
  yield [node, around];
  for (const [key, value] of Object.entries(node)) {
    if (/^type[AP]|^returnType|omments$|^tokens$/.test(key)) continue;
    for (const child of [value].flat()) if (child?.type) yield* walk(child, [node, ...around]);
  }
}

const isName = (node, parent) =>
  node.type === "Identifier" && parent.key !== node && (parent.property !== node || parent.computed);

function declaredIn(nodes) {
  const patterns = nodes.flatMap(([node]) => [
    node.type === "VariableDeclarator" && node.id,
    node.param,
    ...(node.params ?? []),
  ]);
  return patterns
    .filter(Boolean)
    .flatMap((pattern) => [...walk(pattern)].map(([node]) => node).filter(({ type }) => type === "Identifier"));
}

function* changesOf(node, around, text, declared) {
  const [parent] = around;
  const { type } = node;
  if (parent?.type === "BlockStatement" && type !== "VariableDeclaration") yield "";
  if (type === "ObjectProperty" && parent.type === "ObjectExpression") yield "...{}";
  if (type === "AwaitExpression") yield text(node.argument);
  if (type === "UnaryExpression" && node.operator === "!") yield text(node.argument);
  else if (parent?.test === node) yield `!(${text(node)})`;
  for (const operator of OPERATORS[node.operator] ?? []) yield `${text(node.left)} ${operator} ${text(node.right)}`;
  if (type === "LogicalExpression") yield* [text(node.left), text(node.right)];
  if (node.operator === "-") yield `${text(node.right)} - ${text(node.left)}`;
  if (type === "NumericLiteral") yield* [node.value - 1, node.value + 1].map(String);
  if (type === "StringLiteral") yield '""';
  if (type === "SpreadElement") yield* [text(node.argument), `...(${text(node.argument)}).slice(-3)`];
  if (type === "ArrayExpression")
    for (const item of node.elements)
      yield `[${node.elements
        .filter((each) => each !== item)
        .map(text)
        .join(", ")}]`;

  if (isCall(node)) {
    const [first, second, ...rest] = node.arguments.map(text);
    const head = text({ start: node.start, end: node.callee.end });
    if (second) yield* [`${head}(${[second, first, ...rest].join(", ")})`, `${head}(${first})`];
    // A link of a chain, such as .addEdge(…) or .describe(…), is a line of its own.
    if (node.callee.object && isCall(node.callee.object)) yield text(node.callee.object);
    if (node.callee.name === "String") yield first;
    if (node.callee.property?.name === "push") yield text(node).replace("push", "unshift");
  }

  if (type === "ForStatement")
    for (const limit of [1, 3, 10]) yield `for (let i = 0; i < ${limit}; i++) ${text(node.body)}`;
  const isList =
    parent?.type === "ForOfStatement"
      ? parent.right === node
      : parent?.object === node && /^(map|filter|find)$/.test(parent.property.name);
  if (isList) for (const limit of [1, 3]) yield `(${text(node)}).slice(0, ${limit})`;

  const names = new Set(declared.map(({ name }) => name));
  if (isName(node, parent ?? {}) && names.has(node.name) && !declared.some(({ start }) => start === node.start)) {
    // The two variables that were declared last before this place.
    const others = declared
      .filter(({ name, start }) => name !== node.name && start < node.start)
      .toSorted((a, b) => a.start - b.start);
    for (const { name } of others.slice(-2)) yield parent.shorthand ? `${node.name}: ${name}` : name;
  }
}

/** Each has a name such as `await x → x`, by which an equivalent one is listed. */
export function mutantsOf(source) {
  const text = ({ start, end }) => source.slice(start, end);
  const short = (code) => code.replace(/\s+/g, " ");
  const nodes = [...walk(parsers["babel-ts"].parse(source, {}).program)].filter(
    ([, around]) => !around.some(({ type }) => type === "TSTypeAliasDeclaration"),
  );
  const declared = declaredIn(
    nodes.filter(([node]) => node.type === "VariableDeclarator" || node.param || isFunction(node)),
  );
  const mutants = nodes.flatMap(([node, around]) =>
    [...changesOf(node, around, text, declared)].map((replacement) => ({
      name: `${short(text(node))} → ${short(replacement) || "(removed)"}`,
      // An endless loop that waits for nothing would never give the test its turn back.
      source: `let fuel = 20000;\n${source.slice(0, node.start)}${replacement}${source.slice(node.end)}`.replace(
        "for (;;)",
        'for (; --fuel > 0 || (() => { throw new Error("Endless."); })(); )',
      ),
    })),
  );
  return [...new Map(mutants.map((mutant) => [mutant.source, mutant])).values()];
}
