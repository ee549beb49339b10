import type { StructuredToolInterface } from "@langchain/core/tools";
import { isInteropZodSchema } from "@langchain/core/utils/types";
import { isMadeByTool } from "../private-apis/tools.js";
import { asRecord } from "../support/json.js";

export type Tool = StructuredToolInterface;

/** A tool that the server runs itself, such as `{ type: "deepseek_web_search" }`. */
export interface ServerTool {
  type: string;
  [setting: string]: unknown;
}

export const isTool = (value: unknown): value is Tool =>
  typeof asRecord(value).invoke === "function" && "schema" in asRecord(value);

export const returnsArtifact = (tool: Tool) => asRecord(tool).responseFormat === "content_and_artifact";

/** MCP adapters leave no mark on a tool, so it is known by its build. A wrong guess only asks for more approval. */
export const isFromServer = (tool: Tool) =>
  returnsArtifact(tool) && !isInteropZodSchema(tool.schema) && !isMadeByTool(tool);

type Trust = boolean | readonly string[];

function hasHint(tool: Tool, hint: string, trust: Trust): boolean {
  if (asRecord(asRecord(asRecord(tool).metadata).annotations)[hint] !== true) return false;
  return !isFromServer(tool) || (typeof trust === "boolean" ? trust : trust.includes(tool.name));
}

/** It has no effects, so it needs no approval and may run beside its neighbours. */
export const isReadOnly = (tool: Tool, trust: Trust = false) => hasHint(tool, "readOnlyHint", trust);

/** To start one of its calls again does no harm. */
export const isRepeatable = (tool: Tool, trust: Trust) =>
  isReadOnly(tool, trust) || hasHint(tool, "idempotentHint", trust);
