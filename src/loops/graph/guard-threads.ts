import type { RunnableConfig } from "@langchain/core/runnables";
import { Command, CompiledStateGraph, Overwrite, getConfig, isCommand } from "@langchain/langgraph";
import { ToolLoopError, reasonOf } from "../../errors.js";
import { toMessage } from "../../messages/build.js";
import { nearestName } from "../../steps/nearest-name.js";
import { type Fields, asRecord, isRecord } from "../../support/json.js";
import type { GraphRun } from "./bind-run.js";
import { updateOf } from "./command.js";
import { oneWriter } from "./one-writer.js";
import { withDistinctIds } from "./state.js";
import { storableMessage } from "./storable.js";

type Graph = CompiledStateGraph<Fields, Fields, string>;

/** The same graph, which checks all that goes into a thread, and shows only the keys that are the user's. */
export function guardThreads(compiled: object, { userState, answerTool }: GraphRun): Graph {
  const inputKeys = ["messages", ...Object.keys(userState?.channels ?? {})];
  const outputKeys = answerTool ? [...inputKeys, "output"] : inputKeys;

  /** A parent graph passes its whole state, so there a key that we do not know is no mistake. */
  async function readUpdate(update: unknown, isNested: boolean): Promise<unknown> {
    if (update == null) return update;
    if (isCommand(update)) {
      const { resume, goto, graph } = update;
      if (!update.update) return update;
      return new Command({ resume, goto, graph, update: (await readUpdate(updateOf(update), isNested)) as Fields });
    }
    if (!isRecord(update)) throw invalid("The graph's input must be an object, such as { messages }.");
    const unknown = Object.keys(update).find((key) => !outputKeys.includes(key) && !key.startsWith("__"));
    if (unknown !== undefined && !isNested) {
      const { name, isClose } = nearestName(unknown, inputKeys);
      throw invalid(
        `The graph's state has no key "${unknown}". ${isClose ? `Did you mean "${name}"?` : "Declare it in stateSchema."}`,
      );
    }
    const { messages, ...own } = Object.fromEntries(Object.entries(update).filter(([key]) => inputKeys.includes(key)));
    const checked = await userState?.check(own).catch((cause: unknown) => {
      throw invalid(`The input does not match stateSchema: ${reasonOf(cause)}`, cause);
    });
    return { ...checked, ...(messages !== undefined && { messages: readMessages(messages) }) };
  }

  // A subclass, since withConfig makes a new graph of the same class. `invoke` and `streamEvents` call `stream`.
  class GuardedGraph extends (CompiledStateGraph as new (fields: object) => Graph) {
    override stream = (async (
      input: unknown,
      options?: RunnableConfig & { durability?: "exit" | "async" | "sync" },
    ) => {
      const isNested = Boolean(
        options?.configurable?.checkpoint_ns ?? asRecord(getConfig()?.configurable).checkpoint_ns,
      );
      const { checkpointer } = this;
      // With "exit", all is written after an abort.
      const signal = options?.durability === "exit" ? undefined : options?.signal;
      const graph =
        typeof checkpointer === "object"
          ? Object.assign(this.withConfig({}), { checkpointer: oneWriter(checkpointer, signal) })
          : this;
      // A parent's limit counts its own steps. Ours is maxRounds.
      const config = isNested ? { ...options, recursionLimit: Number.MAX_SAFE_INTEGER } : options;
      return CompiledStateGraph.prototype.stream.call(graph, (await readUpdate(input, isNested)) as Fields, config);
    }) as Graph["stream"];

    override async bulkUpdateState(...[config, steps]: Parameters<Graph["bulkUpdateState"]>) {
      const checked = steps.map(async ({ updates }) => ({
        updates: await Promise.all(
          updates.map(async (each) =>
            each.asNode === "__copy__" ? each : { ...each, values: await readUpdate(each.values, false) },
          ),
        ),
      }));
      return super.bulkUpdateState(config, await Promise.all(checked));
    }
  }
  // "sync" stores each step before the next one starts.
  const config = { recursionLimit: Number.MAX_SAFE_INTEGER, durability: "sync" };
  return new GuardedGraph({ ...compiled, config, outputChannels: outputKeys, streamChannels: outputKeys });
}

const invalid = (message: string, cause?: unknown) => new ToolLoopError("invalid_options", message, { cause });

/** LangGraph's own reading of a reply in the API's format drops its reasoning and rounds its numbers. */
function readMessages(given: unknown): unknown {
  if (given instanceof Overwrite) return new Overwrite(readMessages(given.value));
  const messages = [given]
    .flat()
    .map((each, index) => (asRecord(each).type === "remove" ? each : storableMessage(toMessage(each, index))));
  return withDistinctIds(messages as ReturnType<typeof toMessage>[]);
}
