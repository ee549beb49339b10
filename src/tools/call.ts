// Calls the user's function. This is the only place that does.
import { CallbackManager } from "@langchain/core/callbacks/manager";
import { type ToolCall, ToolMessage, isDirectToolOutput } from "@langchain/core/messages";
import { ensureConfig, mergeConfigs } from "@langchain/core/runnables";
import type { StructuredTool, ToolRunnableConfig } from "@langchain/core/tools";
import type { Command } from "@langchain/langgraph";
import { reasonOf } from "../errors.js";
import { MODEL_TEXTS } from "../messages/model-texts.js";
import { kindOf } from "../support/json.js";
import { callFunction, hideAbortFromWrapper } from "../upstream.js";
import { inputThatGives } from "./arguments.js";
import { type Allowed, type Guard, returnsArtifact } from "./guard.js";
import { errorMessage, resultMessage } from "./result.js";

/** What a call gave: its result, or a Command that a graph has yet to apply. */
export type Outcome = ToolMessage | Command;

type Runtime = ToolRunnableConfig & { toolCall: ToolCall; signal: AbortSignal };

/** A wrapper gave up at the abort, so we cannot tell when the user's function ends. */
export class EndNotSeen extends Error {}

/** Runs a tool on its checked arguments, with LangChain's callbacks. It settles when the function has ended. */
export async function callTool(guard: Guard, planned: Allowed, state: object, signal: AbortSignal): Promise<Outcome> {
  const { config } = guard;
  const { call, args } = planned;
  const tool = planned.tool as StructuredTool;
  const toolCall = { type: "tool_call" as const, id: call.id, name: tool.name, args: call.args as object };
  const given = { store: null, writer: () => {}, ...config, config, state, toolCall, toolCallId: call.id, signal };
  const rethrow = (error: unknown): never => {
    throw signal.aborted && error === signal.reason ? new EndNotSeen() : error;
  };

  if (hasOwnEntry(tool)) {
    const input = (await inputThatGives(tool, args, call.args)) as object;
    return toOutcome(guard, planned, await tool.invoke({ ...toolCall, args: input }, given).catch(rethrow));
  }

  const runtime = (tool.defaultConfig ? ensureConfig(mergeConfigs(tool.defaultConfig, given)) : given) as Runtime;
  const trace = await startTrace(tool, runtime);
  const hiding = hideAbortFromWrapper(runtime);
  try {
    runtime.signal.throwIfAborted();
    const returned = await callFunction(tool, args, trace, hiding.config);
    const value = await finalValue(returned, (progress) => trace?.handleToolEvent(progress));
    const outcome = toOutcome(guard, planned, value, returnsArtifact(tool) && !isDirectToolOutput(value));
    // A callback with `raiseError` may mean to keep the result from the model. The artifact still holds it.
    const withhold = (error: unknown) => errorMessage(guard, call, MODEL_TEXTS.callbackFailed(reasonOf(error)), value);
    return trace ? await trace.handleToolEnd(outcome).then(() => outcome, withhold) : outcome;
  } catch (error) {
    await trace?.handleToolError(error);
    // A subclass has no `func`, and so no wrapper: its `_call` is the user's function.
    if ("func" in tool && !hiding.isHidden) rethrow(error);
    throw error;
  }
}

function startTrace(tool: StructuredTool, { callbacks, tags, metadata, toolCall }: Runtime) {
  // A tracer from the environment has joined the run's callbacks already, so there is no need to look for one.
  if (!callbacks && !tool.callbacks && !tool.verbose) return undefined;
  const options = { verbose: tool.verbose };
  const manager = CallbackManager.configure(
    callbacks,
    tool.callbacks,
    tags,
    tool.tags,
    metadata,
    tool.metadata,
    options,
  );
  if (!manager?.handlers.length) return undefined;
  const unset = [undefined, undefined, undefined, undefined] as const;
  return manager.handleToolStart(tool.toJSON(), toolCall.args, ...unset, tool.name, toolCall.id);
}

const isCommand = (value: unknown): value is Command => isDirectToolOutput(value) && !ToolMessage.isInstance(value);

function toOutcome(guard: Guard, planned: Allowed, returned: unknown, isPair = false): Outcome {
  const fail = (reason: string) => errorMessage(guard, planned.call, reason);
  if (isPair && !(Array.isArray(returned) && returned.length === 2)) return fail(MODEL_TEXTS.notAPair);
  const [value, artifact] = isPair ? (returned as unknown[]) : [returned];
  const items: unknown[] = Array.isArray(value) ? value : [value];
  const command = items.find(isCommand);
  if (!command) return resultMessage(guard, planned, value, artifact);
  return items.length > 1 ? fail(MODEL_TEXTS.commandInList) : command;
}

/** A streaming tool yields progress and returns its value. Any other tool has returned its value already. */
export async function finalValue(returned: unknown, onProgress?: (progress: unknown) => unknown): Promise<unknown> {
  if (kindOf(returned) !== "AsyncGenerator") return returned;
  for (;;) {
    const { done, value } = await (returned as AsyncGenerator).next();
    if (done) return value;
    await onProgress?.(value);
  }
}

/** True for a tool with its own `invoke` or `call`. These may check or log, so they must not be bypassed. */
function hasOwnEntry(tool: object): boolean {
  const chain: object[] = [];
  for (let each: object | null = tool; each; each = Object.getPrototypeOf(each)) chain.push(each);
  const ownerOf = (method: string) => chain.find((each) => Object.hasOwn(each, method));
  // The tool may come from another copy of LangChain, so check positions in the prototype chain, not instanceof.
  const base = chain.findLast((each) => Object.hasOwn(each, "invoke"));
  const { constructor } = ownerOf("call") ?? {};
  const isDynamic = constructor && Object.hasOwn(constructor, "lc_name") && "func" in tool && ownerOf("call") !== tool;
  return ownerOf("invoke") !== base || (ownerOf("call") !== base && !isDynamic);
}
