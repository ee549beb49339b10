import { ToolLoopError } from "../errors.js";
import type { JsonSchema } from "./api-types.js";

const ALLOWED = /^[\w-]{1,128}$/;

/** Why these tools cannot be told apart by name, if they cannot. */
function findUnusableName(names: readonly unknown[]): string | undefined {
  const seen = new Set<unknown>();
  for (const name of names) {
    if (typeof name !== "string" || name.trim() === "") return "A tool has no name. Give it one.";
    if (seen.has(name)) return `Two tools are named "${name}". Rename one of them.`;
    seen.add(name);
  }
  return undefined;
}

/** Why DeepSeek would refuse these tool names as they are, if it would. */
export function findBadToolName(names: readonly string[]): string | undefined {
  const bad = names.find((name) => !ALLOWED.test(name));
  if (bad === undefined) return findUnusableName(names);
  return `The tool name ${JSON.stringify(bad)} is not allowed. Use 1 to 128 of a-z, A-Z, 0-9, _ and -.`;
}

export function requireToolNames(names: readonly unknown[]): void {
  const problem = findUnusableName(names);
  if (problem) throw new ToolLoopError("invalid_tools", problem);
}

/** An allowed name for each name that DeepSeek would refuse. It is the same in every request, for the cache. */
export function aliasesFor(names: readonly string[]): Map<string, string> {
  const aliases = new Map<string, string>();
  const refused = names.filter((name) => !ALLOWED.test(name));
  if (refused.length === 0) return aliases;
  const taken = new Set(names.map((name) => name.toLowerCase()));
  for (const name of refused.toSorted()) {
    const plain = name.replace(/[^\w-]/gu, "_");
    // A name in Chinese would be underscores alone.
    let alias = /^[ -~]{1,128}$/.test(name) ? plain : `${plain.slice(0, 100)}_${hash(name)}`;
    while (taken.has(alias.toLowerCase())) alias = `${plain.slice(0, 100)}_${hash(name + alias)}`;
    taken.add(alias.toLowerCase());
    aliases.set(name, alias);
  }
  return aliases;
}

function hash(text: string): string {
  let sum = 0;
  for (const character of text) sum = (Math.imul(sum, 65_599) + character.codePointAt(0)!) >>> 0;
  return sum.toString(36);
}

/** The tool's own name, for a name that the model wrote. */
export function trueName(written: string, aliases: ReadonlyMap<string, string>): string {
  for (const [name, alias] of aliases) if (alias.toLowerCase() === written.toLowerCase()) return name;
  return written;
}

/** The tool of exactly that name, else the only one that has it in another case. */
export function findByName<T extends { name: string }>(tools: readonly T[], name: string): T | undefined {
  const exact = tools.find((tool) => tool.name === name);
  if (exact) return exact;
  const alike = tools.filter((tool) => tool.name.toLowerCase() === name.toLowerCase());
  return alike.length === 1 ? alike[0] : undefined;
}

function allowsObject({ type, anyOf, oneOf }: JsonSchema): boolean {
  if (type !== undefined) return [type].flat().includes("object");
  const branches = anyOf ?? oneOf ?? [];
  return branches.length === 0 || branches.some(allowsObject);
}

/** DeepSeek wants `type: "object"` at the root. Arguments are always an object, so it changes no meaning. */
export function withObjectRoot(schema: JsonSchema | undefined, toolName: string): JsonSchema | undefined {
  if (schema == null || schema.type === "object") return schema;
  if (allowsObject(schema)) return { ...schema, type: "object" };
  throw new ToolLoopError(
    "invalid_tools",
    `The schema of ${toolName} does not describe an object, and arguments are always one. Wrap it, as in z.object({ value }).`,
  );
}
