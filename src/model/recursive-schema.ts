import { toJsonSchema } from "@langchain/core/utils/json_schema";
import { isZodSchemaV4 } from "@langchain/core/utils/types";
import { type $ZodType, toJSONSchema } from "zod/v4/core";
import { ToolLoopError, reasonOf } from "../errors.js";
import { asRecord } from "../support/json.js";

/** LangChain overflows the stack on a zod 4 schema that holds itself. Such a tool is described by zod instead. */
export function withRecursionDescribed<T>(tool: T): T {
  const { name, description, schema } = asRecord(tool);
  if (!isZodSchemaV4(schema)) return tool;
  try {
    toJsonSchema(schema);
    return tool;
  } catch (error) {
    if (!/call stack|recursion/i.test(reasonOf(error))) throw error;
  }
  try {
    const parameters = toJSONSchema(schema as $ZodType, { io: "input" });
    return { type: "function", function: { name, description, parameters } } as T;
  } catch (cause) {
    const message = `The recursive schema of ${String(name)} has no JSON Schema: ${reasonOf(cause)}`;
    throw new ToolLoopError("invalid_tools", message, { cause });
  }
}
