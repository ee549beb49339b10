import { ToolLoopError } from "../errors.js";

/** Why DeepSeek would refuse these tool names, if it would. */
export function findBadToolName(names: readonly unknown[]): string | undefined {
  const seen = new Set<unknown>();
  for (const name of names) {
    if (typeof name !== "string" || !/^[\w-]{1,128}$/.test(name)) {
      return `The tool name ${JSON.stringify(name)} is not allowed. Use 1 to 128 of a-z, A-Z, 0-9, _ and -.`;
    }
    if (seen.has(name)) return `Two tools are named "${name}". Rename one of them.`;
    seen.add(name);
  }
  return undefined;
}

export function requireToolNames(names: readonly unknown[]): void {
  const problem = findBadToolName(names);
  if (problem) throw new ToolLoopError("invalid_tools", problem);
}

/** The tool of exactly that name, else the only one that has it in another case. */
export function findByName<T extends { name: string }>(tools: readonly T[], name: string): T | undefined {
  const exact = tools.find((tool) => tool.name === name);
  if (exact) return exact;
  const alike = tools.filter((tool) => tool.name.toLowerCase() === name.toLowerCase());
  return alike.length === 1 ? alike[0] : undefined;
}
