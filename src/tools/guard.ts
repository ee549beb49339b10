import type { StructuredToolInterface } from "@langchain/core/tools";
import { isInteropZodSchema } from "@langchain/core/utils/types";
import { ToolLoopError } from "../errors.js";
import { type Guard, abortError, callbackFailure } from "../loops/create-run.js";
import { unlessAborted } from "../support/abort.js";
import { asRecord } from "../support/json.js";
import { isMadeByTool, isPause } from "../upstream.js";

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

/** Waits for a function of the user's, unless the run is stopped first. A throw becomes a typed error. */
export async function callBack<T>(guard: Guard, name: string, ask: () => T | Promise<T>): Promise<T> {
  const { signal } = guard.config;
  try {
    signal?.throwIfAborted();
    return await unlessAborted(ask(), signal);
  } catch (error) {
    if (signal?.aborted) throw abortError(guard);
    const isOurs = error instanceof ToolLoopError && error.code === "context_overflow";
    throw isOurs ? error : callbackFailure(name, error);
  }
}

/** In a graph, a function of the user's may call interrupt(). That is no failure, and must get through. */
export const pauseOr = (error: unknown) =>
  error instanceof ToolLoopError && isPause(error.cause) && error.code === "callback_failed" ? error.cause : error;
