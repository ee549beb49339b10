// The calls that are put into the stepper's two programs, so that each says what it does as it runs.
import type { AnyNode, Expression, Function as FunctionNode, Program, Statement } from "acorn";
import { ancestor, simple } from "acorn-walk";
import { compile } from "../compile.ts";
import type { AddProbes } from "../instrument.ts";
import { FUNCTIONS, type SideName } from "./frames.ts";

/** By a variable's name, a function that reads it. The likeliest to be the history comes first. */
export type Variables = Record<string, () => unknown>;

/** What a program sees as `__probes`. */
export interface Probes {
  starts(line: number, variables?: Variables): void;
  ran<T>(line: number, value: T, variables?: Variables): T;
  /** A guard is an `if` that only throws. */
  tested<T>(line: number, test: string, isGuard: boolean, value: T): T;
  declares(line: number, method: string, args: unknown[]): unknown[];
}

const lineOf = ({ loc }: AnyNode) => loc!.start.line;
const functionOf = (ancestors: AnyNode[]) => ancestors.findLast(({ type }) => type.includes("Function"));

function findLoop(program: Program): FunctionNode | undefined {
  let found: FunctionNode | undefined;
  simple(program, {
    FunctionDeclaration(node) {
      if (node.id?.name === FUNCTIONS.manual) found = node;
    },
    VariableDeclarator({ id, init }) {
      if (id.type === "Identifier" && id.name === FUNCTIONS.manual && init && "params" in init) found = init;
    },
  });
  return found;
}

/** The history is what the loop returns. Until that exists, it is the array that the loop was given. */
function historyNames(program: Program, loop: FunctionNode | undefined): string[] {
  const candidates: (AnyNode | null | undefined)[] = [];
  ancestor(program, {
    ReturnStatement({ argument }, _, ancestors) {
      if (functionOf(ancestors) !== loop) return;
      const [first] = argument?.type === "ArrayExpression" ? argument.elements : [];
      candidates.push(first?.type === "SpreadElement" ? first.argument : argument);
    },
  });
  const given = loop?.params[2];
  const nameOf = (node: AnyNode | null | undefined) => (node?.type === "Identifier" ? [node.name] : []);
  const fallback = nameOf(given?.type === "AssignmentPattern" ? given.left : given);
  return [...new Set(candidates.flatMap(nameOf).filter((name) => !fallback.includes(name))), ...fallback];
}

const onlyThrows = (body: Statement): boolean =>
  body.type === "BlockStatement" ? body.body.length === 1 && onlyThrows(body.body[0]!) : body.type === "ThrowStatement";

const probeLoop: AddProbes = (program, script, edits) => {
  const loop = findLoop(program);
  const variables = `{ ${historyNames(program, loop)
    .map((name) => `${name}: () => ${name}`)
    .join()} }`;
  const probeTest = (test: Expression | null | undefined, isGuard = false) => {
    if (!test || test.type === "Literal") return;
    const text = JSON.stringify(script.slice(test.start, test.end).replace(/\s+/g, " "));
    edits.wrap(test, `__probes.tested(${lineOf(test)}, ${text}, ${isGuard}, (`, "))");
  };
  ancestor(program, {
    Statement(node, _, ancestors) {
      const parent = ancestors.findLast((each) => each !== node)!;
      const owner = functionOf(ancestors);
      const isInForHead = parent.type.startsWith("For") && "body" in parent && parent.body !== node;
      if (!owner || isInForHead || parent.type === "LabeledStatement" || /^(Block|Function)/.test(node.type)) return;
      const seen = owner === loop ? variables : "";
      const ran = /^(Expression|Variable)/.test(node.type) ? `;__probes.ran(${lineOf(node)}, 0, ${seen});` : "";
      const [open, close] = /^(BlockStatement|SwitchCase|SwitchStatement)$/.test(parent.type) ? [";", ""] : ["{", "}"];
      edits.wrap(node, `${open}__probes.starts(${lineOf(node)}, ${seen});`, ran + close);
    },
    ArrowFunctionExpression({ body, expression }) {
      if (expression) edits.wrap(body, `__probes.ran(${lineOf(body)}, (`, "))");
    },
    IfStatement: ({ test, consequent }) => probeTest(test, onlyThrows(consequent)),
    WhileStatement: ({ test }) => probeTest(test),
    DoWhileStatement: ({ test }) => probeTest(test),
    ForStatement: ({ test }) => probeTest(test),
  });
};

/** A graph's code runs once, to build it. So the line of a node or an edge is the one that declares it. */
const probeGraph: AddProbes = (program, _, edits) =>
  simple(program, {
    CallExpression({ callee, arguments: args }) {
      const method = callee.type === "MemberExpression" && callee.property;
      if (!method || method.type !== "Identifier" || !/^add(Node|Edge|ConditionalEdges)$/.test(method.name) || !args[0])
        return;
      edits.wrap(
        { start: args[0].start, end: args.at(-1)!.end },
        `...__probes.declares(${lineOf(method)}, "${method.name}", [`,
        "])",
      );
    },
  });

export const compileSide = (name: SideName, code: string) =>
  compile([{ name, code }], { result: FUNCTIONS[name], addProbes: name === "manual" ? probeLoop : probeGraph });
