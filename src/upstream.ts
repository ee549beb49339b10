// What messages and the model need of the private parts of LangChain. test/private-apis
// has a test for each. The Jest setup loads this file, so it may import only types from them.
import { CallbackManager, type CallbackManagerForToolRun } from "@langchain/core/callbacks/manager";
import type { BaseMessage, ToolCall, ToolMessage } from "@langchain/core/messages";
import { type RunnableConfig, ensureConfig, mergeConfigs } from "@langchain/core/runnables";
import type { StructuredTool, StructuredToolInterface, ToolRunnableConfig } from "@langchain/core/tools";
import type { BaseCheckpointSaver } from "@langchain/langgraph";
import { type Fields, asRecord, kindOf } from "./support/json.js";

/** What a message's constructor was given, including the fields that it does not put on the message. */
export const constructorFields = (message: object) => (message as { lc_kwargs?: Fields }).lc_kwargs;

/** Sets an id that `toJSON()` sees too. */
export function setMessageId(message: BaseMessage, id: string): void {
  message.id = message.lc_kwargs.id = id;
}

/** A shallow copy on which `setMessageId` leaves the original alone. */
export function copyMessage<M extends BaseMessage>(message: M): M {
  return Object.assign(Object.create(Object.getPrototypeOf(message)), message, { lc_kwargs: { ...message.lc_kwargs } });
}

/** The error that LangChain gives a call whose joined chunks are not a JSON object. */
export const MALFORMED_CHUNKS = "Malformed args.";

/** True for the LangSmith tracer. Its class is public, but importing it would load the LangSmith client. */
export const isTracer = (handler: { name: string }) => handler.name === "langchain_tracer";

/** True in the call options that `withStructuredOutput` makes. */
export const asksForStructuredOutput = (options: object) => "ls_structured_output_format" in options;

// What threads need of the private parts of LangGraph and its checkpointers. test/private-apis has a test for each.

/** `__pregel_checkpointer`: the only way for a node to reach the checkpointer of a parent graph or of the server. */
export const checkpointerOf = ({ configurable }: RunnableConfig): BaseCheckpointSaver | undefined =>
  configurable?.__pregel_checkpointer || undefined;

/** So that a run inside another graph neither stores under its thread nor takes the answer to its pause. */
export const withoutCheckpointer = <C extends RunnableConfig>(config: C): C => ({
  ...config,
  configurable: { ...config.configurable, __pregel_checkpointer: undefined },
});

/** `__pregel_scratchpad`: holds the value of a resume until the step's first interrupt() takes it. */
export function dropResumeIf({ configurable }: RunnableConfig, isStale: (resume: unknown) => boolean): void {
  const scratchpad = configurable?.__pregel_scratchpad;
  if (scratchpad?.nullResume !== undefined && isStale(scratchpad.nullResume)) scratchpad.consumeNullResume();
}

interface Emitter {
  on(event: string, listener: (client: Emitter) => void): void;
  listenerCount(event: string): number;
}

/**
 * `pool` of PostgresSaver: an `error` event with no listener ends the process. The pool replaces a
 * dropped connection by itself, and a query that fails still rejects.
 */
export function survivePoolErrors(checkpointer: unknown): void {
  const pool = asRecord(checkpointer).pool as Emitter | undefined;
  if (typeof pool?.listenerCount !== "function" || pool.listenerCount("acquire") > 0) return;
  const ignoreErrors = (emitter: Emitter) => emitter.listenerCount("error") > 1 || emitter.on("error", () => {});
  ignoreErrors(pool);
  pool.on("acquire", ignoreErrors);
}

// What the tool guard needs of LangChain's private parts. test/private-apis has a test for each.

/** `is_bubble_up`: LangGraph's own test of this would make the manual loop load LangGraph. */
export function isPause(error: unknown): boolean {
  const { is_bubble_up: bubblesUp, lc_error_code: code } = asRecord(error);
  // With no checkpointer, interrupt() throws an ordinary error.
  return bubblesUp === true || code === "MISSING_CHECKPOINTER";
}

const sourceOf = (tool: object) => String(asRecord(tool).func);

/** The source of the wrapper that `tool()` puts around a function. */
export const isMadeByTool = (tool: object) => sourceOf(tool).includes("runWithConfig");

export type Runtime = ToolRunnableConfig & { toolCall: ToolCall; signal: AbortSignal };
type Settle = (returned: unknown) => ToolMessage | Promise<ToolMessage>;
interface Callable {
  _call(args: unknown, run: CallbackManagerForToolRun | undefined, config: ToolRunnableConfig): unknown;
}

/**
 * Runs a tool on checked arguments, with LangChain's callbacks, and settles only when its function has ended.
 * `_call`: `invoke` would parse the arguments again, and would turn a bigint or a Map into the wrong text.
 */
export async function callTool(given: StructuredToolInterface, args: unknown, runtime: Runtime, settle: Settle) {
  const tool = given as StructuredTool;
  const config = tool.defaultConfig ? ensureConfig(mergeConfigs(tool.defaultConfig, runtime)) : runtime;
  const { callbacks, tags, metadata, toolCall } = config as Runtime;
  const manager = CallbackManager.configure(callbacks, tool.callbacks, tags, tool.tags, metadata, tool.metadata, {
    verbose: tool.verbose,
  });
  const start = () =>
    manager!.handleToolStart(
      tool.toJSON(),
      toolCall.args,
      undefined,
      undefined,
      undefined,
      undefined,
      tool.name,
      toolCall.id,
    );
  const run = manager?.handlers.length ? await start() : undefined;
  try {
    runtime.signal.throwIfAborted();
    const returned = await callFunction(tool, args, run, { ...config });
    const result = await settle(isAsyncGenerator(returned) ? await finish(returned, run) : returned);
    await run?.handleToolEnd(result);
    return result;
  } catch (error) {
    await run?.handleToolError(error);
    throw error;
  }
}

/** The wrapper of `tool()` rejects at an abort, and then never tells when the function ends. It is kept from hearing one. */
function callFunction(
  tool: StructuredTool,
  args: unknown,
  run: CallbackManagerForToolRun | undefined,
  config: ToolRunnableConfig,
) {
  const { signal } = config;
  const call = () => (tool as unknown as Callable)._call(args, run, config);
  if (!isMadeByTool(tool) || !sourceOf(tool).includes("addEventListener")) return call();
  // It adds its listener and copies the config for the function before it returns.
  signal!.addEventListener = () => delete (signal as Partial<AbortSignal>).addEventListener;
  const running = call();
  config.signal = undefined;
  return running;
}

/** True for a tool with an `invoke` or a `call` of its own, which may check or log, and must not be bypassed. */
export function hasOwnEntry(tool: object): boolean {
  const chain: object[] = [];
  for (let each: object | null = tool; each; each = Object.getPrototypeOf(each)) chain.push(each);
  const ownerOf = (method: string) => chain.find((each) => Object.hasOwn(each, method));
  // Told by place and by name, since the tool may come from another copy of LangChain.
  const base = chain.findLast((each) => Object.hasOwn(each, "invoke"));
  const { constructor } = ownerOf("call") ?? {};
  const isDynamic = constructor && Object.hasOwn(constructor, "lc_name") && "func" in tool && ownerOf("call") !== tool;
  return !("_call" in tool) || ownerOf("invoke") !== base || (ownerOf("call") !== base && !isDynamic);
}

const isAsyncGenerator = (value: unknown): value is AsyncGenerator<unknown, unknown> =>
  kindOf(value) === "AsyncGenerator";

/** A streaming tool yields progress and returns its value. */
async function finish(generator: AsyncGenerator<unknown, unknown>, run: CallbackManagerForToolRun | undefined) {
  for (;;) {
    const { done, value } = await generator.next();
    if (done) return value;
    await run?.handleToolEvent(value);
  }
}
