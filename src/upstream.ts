// Everything that we use of LangChain and LangGraph which they do not document. docs/architecture.md lists
// the eight parts, and test/upstream.test.ts has a test for each. The Jest setup loads this file, so it imports only types.
import type { CallbackManagerForToolRun } from "@langchain/core/callbacks/manager";
import type { BaseMessage } from "@langchain/core/messages";
import type { RunnableConfig } from "@langchain/core/runnables";
import type { BaseCheckpointSaver } from "@langchain/langgraph";
import { ToolLoopError } from "./errors.js";
import type { Fields } from "./support/json.js";

/** A safety promise must not switch off silently when an upgrade renames what it rests on. */
function requirePart(owner: object | undefined, name: string): void {
  if (owner && name in owner) return;
  throw new ToolLoopError(
    "unsupported_version",
    `This version of LangChain or LangGraph has no "${name}", which deepseek-tool-loop needs. Upgrade deepseek-tool-loop, or go back to the versions in its peerDependencies.`,
  );
}

// 1. `lc_kwargs`: what a message's constructor was given. `toJSON()` reads it.

/** Includes the fields that the constructor does not put on the message. */
export const constructorFields = (message: object) => (message as { lc_kwargs?: Fields }).lc_kwargs;

export function setMessageId(message: BaseMessage, id: string): void {
  requirePart(message, "lc_kwargs");
  message.id = message.lc_kwargs.id = id;
}

// 2. `_call`: a tool's function alone. `invoke` would parse the arguments again, and turn a Map into "{}".

export function callFunction(tool: object, args: unknown, run: CallbackManagerForToolRun | undefined, config: object) {
  requirePart(tool, "_call");
  return (tool as { _call(...given: unknown[]): unknown })._call(args, run, config);
}

// 3. The wrapper that `tool()` puts around a function listens for the abort, and then copies the config
// for the function. At an abort it rejects, and throws away whatever the function returns later.

type Listening = Parameters<AbortSignal["addEventListener"]>;

/** Hides the abort from that wrapper. The function still hears it, through its copy of the config. */
export function hideAbortFromWrapper<Config extends { signal: AbortSignal }>(config: Config) {
  const { signal } = config;
  const hiding = { isHidden: false, config };
  let listener: Listening[1] | undefined;
  signal.addEventListener = (...[type, added, options]: Listening) => {
    Reflect.deleteProperty(signal, "addEventListener");
    signal.addEventListener(type, added, options);
    if (typeof options === "object" && options.once) listener = added;
    void Promise.resolve().then(() => (listener = undefined));
  };
  // Only a copy reads this key. It is the last one, so the copy has the real signal by then.
  Object.defineProperty(config, "copied", {
    enumerable: true,
    get() {
      if (!listener) return;
      signal.removeEventListener("abort", listener);
      hiding.isHidden = true;
      config.signal = NEVER_ABORTED;
    },
  });
  return hiding;
}

const NEVER_ABORTED = { aborted: false, addEventListener() {}, removeEventListener() {} } as unknown as AbortSignal;

// 4. `__pregel_checkpointer`: the only way for a node to reach the checkpointer of a parent graph or of the server.

export const checkpointerOf = ({ configurable }: RunnableConfig): BaseCheckpointSaver | undefined =>
  configurable?.__pregel_checkpointer || undefined;

export const withCheckpointer = <C extends RunnableConfig>(config: C, saver: BaseCheckpointSaver | undefined): C => ({
  ...config,
  configurable: { ...config.configurable, __pregel_checkpointer: saver },
});

// 5. `__pregel_scratchpad`: a node's resume value, and its counts of pauses, subgraphs and tasks.

interface Scratchpad {
  nullResume?: unknown;
  resume: unknown[];
  consumeNullResume(): void;
  interruptCounter: number;
  subgraphCounter: number;
  callCounter: number;
}

export const scratchpadOf = ({ configurable }: RunnableConfig): Scratchpad | undefined =>
  configurable?.__pregel_scratchpad;

/** Call this in a node, before it relies on the two parts above. */
export function requireNodeParts(config: RunnableConfig): void {
  for (const name of ["__pregel_checkpointer", "__pregel_scratchpad"]) requirePart(config.configurable, name);
  for (const name of ["consumeNullResume", "interruptCounter", "subgraphCounter", "callCounter"]) {
    requirePart(scratchpadOf(config), name);
  }
}

// 6. `__pregel_resume_map`: a parent graph's `resume`, when that has the form { [interrupt id]: value }.

export const resumeMapOf = ({ configurable }: RunnableConfig): Fields | undefined => configurable?.__pregel_resume_map;

// 7. `_streamIterator`: the one method that every run goes through, and that ends only after the run's last write.

export const requireStreamIterator = (graph: object) => requirePart(graph, "_streamIterator");

// 8. `pool` of PostgresSaver: an `error` event with no listener ends the process.

interface Emitter {
  on(event: string, listener: (client: Emitter) => void): void;
  listenerCount(event: string): number;
}

const protectedPools = new WeakSet<Emitter>();

/** The pool replaces a dropped connection by itself, and a query that fails still rejects. Other savers have no pool. */
export function survivePoolErrors(checkpointer: unknown): void {
  const pool = (checkpointer as { pool?: Emitter } | undefined)?.pool;
  if (typeof pool?.listenerCount !== "function" || protectedPools.has(pool)) return;
  protectedPools.add(pool);
  const ignoreErrors = (emitter: Emitter) => emitter.listenerCount("error") > 1 || emitter.on("error", () => {});
  ignoreErrors(pool);
  pool.on("acquire", ignoreErrors);
}
