// The checkpointer as one run of our graph sees it.
import type { RunnableConfig } from "@langchain/core/runnables";
import type { BaseCheckpointSaver } from "@langchain/langgraph";
import { ToolLoopError } from "../errors.js";
import type { Fields } from "../support/json.js";
import type { Lock } from "./lock.js";

/** In each checkpoint's metadata. Versions 1 and 2 have no such mark. */
const FORMAT = { thread_format: 3 };

export const isCurrentFormat = (metadata: object = {}) => "thread_format" in metadata;

const originals = new WeakMap<BaseCheckpointSaver, BaseCheckpointSaver>();

/** The user's own checkpointer, which takes a write from a run that has lost its lock. */
export const withoutLockCheck = (saver: BaseCheckpointSaver): BaseCheckpointSaver =>
  originals.has(saver) ? withoutLockCheck(originals.get(saver)!) : saver;

/** It writes only while the run has `lock`, and refuses to read a history with a gap. `keys` are the state's own. */
export function saverForRun(
  saver: BaseCheckpointSaver,
  keys: readonly string[] = [],
  lock?: Lock,
): BaseCheckpointSaver {
  const ifLockHeld = <T>(write: () => Promise<T>) => (lock ? lock.holdFor(lock.confirm().then(write)) : write());

  const overrides: Pick<BaseCheckpointSaver, "put" | "putWrites" | "getDeltaChannelHistory"> = {
    putWrites: (...given) => ifLockHeld(() => saver.putWrites(...given)),

    put(config, checkpoint, metadata, newVersions) {
      const isFirst = !config.configurable?.checkpoint_id && keys.includes("messages");
      // An empty history in the first checkpoint shows `compact` where a thread begins.
      const values: Fields = { ...(isFirst && { messages: [] }), ...checkpoint.channel_values };
      // PostgreSQL stores only values that have a version, so a random default would be drawn again at each load.
      const defaults = keys.filter((key) => key in values && !(key in checkpoint.channel_versions));
      const versions = Object.fromEntries(defaults.map((key) => [key, saver.getNextVersion(undefined)]));
      const stored = {
        ...checkpoint,
        channel_values: values,
        channel_versions: { ...checkpoint.channel_versions, ...versions },
      };
      return ifLockHeld(() => saver.put(config, stored, { ...metadata, ...FORMAT }, { ...newVersions, ...versions }));
    },

    // LangGraph replays the changes since the last whole copy, and stops silently at a missing checkpoint.
    async getDeltaChannelHistory(options) {
      const histories = await saver.getDeltaChannelHistory(options);
      if (histories.messages && histories.messages.seed === undefined) await requireAncestors(saver, options.config);
      return histories;
    },
  };
  const proxy = new Proxy(saver, {
    get(target, key) {
      const value: unknown = Reflect.get(Object.hasOwn(overrides, key) ? overrides : target, key);
      return typeof value === "function" && key !== "constructor" ? value.bind(target) : value;
    },
  });
  originals.set(proxy, saver);
  return proxy;
}

async function requireAncestors(saver: BaseCheckpointSaver, { configurable = {} }: RunnableConfig): Promise<void> {
  const { thread_id, checkpoint_ns = "" } = configurable;
  let wanted: unknown = configurable.checkpoint_id;
  // Newest first, so each parent comes after its child.
  for await (const { checkpoint, parentConfig, metadata } of saver.list({
    configurable: { thread_id, checkpoint_ns },
  })) {
    if (wanted !== undefined && checkpoint.id !== wanted) continue;
    wanted = parentConfig?.configurable?.checkpoint_id ?? null;
    if (wanted === null && (metadata?.step ?? 0) <= 0) return;
  }
  if (wanted === undefined) return;
  throw new ToolLoopError(
    "missing_checkpoint",
    `The thread "${thread_id}" stores only changes, and one of its checkpoints is missing, so its history cannot be read whole. Restore the checkpoints, or start a new thread. Leave compact out wherever old checkpoints are deleted.`,
  );
}
