import { ToolLoopError } from "../errors.js";
import { asArray, asRecord } from "../support/json.js";

function allowsObject(schema: unknown): boolean {
  const { type, anyOf, oneOf } = asRecord(schema);
  if (type !== undefined) return [type].flat().includes("object");
  const branches = asArray(anyOf ?? oneOf);
  return branches.length === 0 || branches.some(allowsObject);
}

/** DeepSeek wants `type: "object"` at the root. Arguments are always an object, so it changes no meaning. */
export function withObjectRoot(schema: unknown, toolName: unknown): unknown {
  if (schema === undefined || asRecord(schema).type === "object") return schema;
  if (allowsObject(schema)) return { ...asRecord(schema), type: "object" };
  throw new ToolLoopError(
    "invalid_tools",
    `The schema of ${String(toolName)} does not describe an object, and arguments are always one. Wrap it, as in z.object({ value }).`,
  );
}
