import type { RunnableConfig } from "@langchain/core/runnables";
import { CompiledStateGraph, getConfig } from "@langchain/langgraph";
import type { GraphRun } from "../loops/graph-steps.js";
import { checkConfig } from "../loops/options.js";
import type { Fields } from "../support/json.js";
import { checkpointerOf } from "../upstream.js";
import { inputKeysOf, readUpdate } from "./input.js";
import { oneWriter } from "./lock.js";

type Graph = CompiledStateGraph<Fields, Fields, string>;
type Options = RunnableConfig & { durability?: "exit" | "async" | "sync" };

// maxRounds bounds a run. "sync" stores each step before the next one starts.
const DEFAULTS = { recursionLimit: Number.MAX_SAFE_INTEGER, durability: "sync" };

/** The same graph, which checks all that goes into a thread, and shows only the keys that are the user's. */
export function guardThreads(compiled: object, { userState, output }: GraphRun): Graph {
  const stock = CompiledStateGraph.prototype as Graph;

  // A subclass, since withConfig makes a new graph of the same class. `invoke` and `streamEvents` call `stream`.
  class GuardedGraph extends (CompiledStateGraph as new (fields: object) => Graph) {
    override async stream(input: never, options?: Options): Promise<never> {
      checkConfig(options ?? {});
      const outer = { configurable: { ...getConfig()?.configurable, ...options?.configurable } };
      const isNested = Boolean(outer.configurable.checkpoint_ns);
      const target = { userState, isNested, isStored: Boolean(this.checkpointer ?? checkpointerOf(outer)) };
      // A parent's limit counts the parent's steps.
      const config = isNested ? { ...options, recursionLimit: DEFAULTS.recursionLimit } : options;
      // With "exit", all is written after an abort.
      const graph = forOneRun(this, options?.durability === "exit" ? undefined : options?.signal);
      return stock.stream.call(graph, (await readUpdate(input, target)) as Fields, config) as never;
    }

    override async bulkUpdateState(...[config, steps]: Parameters<Graph["bulkUpdateState"]>) {
      const read = async (each: { values?: unknown; asNode?: string }) =>
        each.asNode === "__copy__"
          ? each
          : { ...each, values: await readUpdate(each.values, { userState, isNested: false, isStored: true }) };
      const checked = steps.map(async ({ updates }) => ({ updates: await Promise.all(updates.map(read)) }));
      return stock.bulkUpdateState.call(forOneRun(this), config, await Promise.all(checked));
    }
  }

  const keys = [...inputKeysOf(userState), ...(output ? ["output"] : [])];
  return new GuardedGraph({ ...compiled, config: DEFAULTS, outputChannels: keys, streamChannels: keys });
}

function forOneRun(graph: Graph, signal?: AbortSignal): Graph {
  const { checkpointer } = graph;
  if (typeof checkpointer !== "object") return graph;
  return Object.assign(graph.withConfig({}), { checkpointer: oneWriter(checkpointer, signal) });
}
