// What threads need of the private parts of LangGraph and its checkpointers. test/private-apis has a test for each.
import type { RunnableConfig } from "@langchain/core/runnables";
import type { BaseCheckpointSaver } from "@langchain/langgraph";
import { asRecord } from "../support/json.js";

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
