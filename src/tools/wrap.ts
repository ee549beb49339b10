import type { ToolCall } from "@langchain/core/messages";
import type { StructuredToolInterface, ToolRunnableConfig } from "@langchain/core/tools";
import { types } from "node:util";
import { asRecord } from "../support/json.js";

export type Tool = StructuredToolInterface;

export const isReadOnly = (tool: Tool) => asRecord(asRecord(asRecord(tool).metadata).annotations).readOnlyHint === true;

export const isTool = (value: unknown): value is Tool =>
  typeof asRecord(value).invoke === "function" && "schema" in asRecord(value);

export const isAsyncGenerator = (value: unknown): value is AsyncGenerator<unknown, unknown> =>
  types.isGeneratorObject(value) && Symbol.asyncIterator in value;

interface Internals {
  _call?(input: unknown, runManager: unknown, config: ToolRunnableConfig): unknown;
}

/**
 * The same tool, with `around` put around its function. That is the only place where the value
 * can be seen before `invoke` formats it, and it leaves validation, config and callbacks to LangChain.
 */
export function wrapFunction(tool: Tool, around: (run: () => unknown, call: ToolCall) => unknown): Tool {
  const original = tool as Tool & Internals;
  const wrapped: Tool & Internals = Object.create(tool);
  if (!original._call) {
    // A runnable's asTool() has no such function, and formats nothing.
    const invoke = (call: ToolCall, config?: ToolRunnableConfig) => around(() => tool.invoke(call, config), call);
    return Object.assign(wrapped, { invoke });
  }
  wrapped._call = (input, runManager, config) =>
    around(() => original._call!(input, runManager, config), config.toolCall!);
  return wrapped;
}
