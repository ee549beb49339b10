// LangGraph lets two runs write to one thread. Each then forks it, and the turn of one is lost from view.
import type { RunnableConfig } from "@langchain/core/runnables";
import { v4 as randomId } from "@langchain/core/utils/uuid";
import type { BaseCheckpointSaver } from "@langchain/langgraph";
import { ToolLoopError } from "../errors.js";
import { sleep } from "../support/abort.js";

/** After this long with no sign of life, another run is taken for dead. */
export const SILENCE_MS = 2000;
export const POLL_MS = 50;

export const threadConflict = () =>
  new ToolLoopError(
    "thread_conflict",
    "Another run is at work on this thread, or has moved it on. Read the thread with getState, and send again if need be.",
  );

/** Stored first among a step's writes, so that a run can tell whether the writes that were kept are its own. */
const WRITER = "writer";

interface Write {
  threadId: unknown;
  signal: AbortSignal | undefined;
  ended: Promise<unknown>;
}
const underWay = new Set<Write>();

/** The checkpointer for one run. It writes only while the thread's latest step is this run's, or the one it began from. */
export function oneWriter(saver: BaseCheckpointSaver, signal: AbortSignal | undefined): BaseCheckpointSaver {
  const writer = randomId();
  const known = new Set<string | undefined>();
  const harmless = new Set<unknown>([writer]);
  const written = new Set<string>();
  let queue: Promise<unknown> = Promise.resolve();

  // Subgraphs and the records of started calls have namespaces of their own.
  const isThread = ({ configurable }: RunnableConfig) => !configurable?.checkpoint_ns;
  const latest = ({ configurable }: RunnableConfig) =>
    saver.getTuple({ configurable: { thread_id: configurable?.thread_id, checkpoint_ns: "" } });

  async function requireTurn(config: RunnableConfig): Promise<void> {
    for (let waited = 0; ; waited += POLL_MS) {
      const tuple = await latest(config);
      const foreign = tuple?.pendingWrites?.filter(([, key, value]) => key === WRITER && !harmless.has(value)) ?? [];
      if (!known.has(tuple?.checkpoint.id) || foreign.some(([task]) => written.has(task))) throw threadConflict();
      // Another run has stored a step, and its checkpoint is due. If that does not come, the run has died.
      if (waited >= SILENCE_MS) for (const [, , value] of foreign) harmless.add(value);
      if (waited >= SILENCE_MS || foreign.length === 0) return;
      await sleep(POLL_MS);
    }
  }

  /** In turn, so that the check sees this run's earlier writes. After a failure, none is made. */
  function guarded<T>(config: RunnableConfig, write: () => Promise<T>): Promise<T> {
    // An aborted `invoke` has rejected already. The next run waits for the writes under way, and must meet no later ones.
    if (signal?.aborted) return Promise.reject(signal.reason);
    const writing = queue.then(() => requireTurn(config)).then(write);
    const entry: Write = {
      threadId: config.configurable?.thread_id,
      signal,
      ended: writing.catch(() => {}).then(() => underWay.delete(entry)),
    };
    if (signal) underWay.add(entry);
    return (queue = writing);
  }

  const guard: Pick<BaseCheckpointSaver, "getTuple" | "put" | "putWrites"> = {
    async getTuple(config) {
      if (known.size > 0 || !isThread(config)) return saver.getTuple(config);
      for (const each of underWay)
        if (each.signal?.aborted && each.threadId === config.configurable?.thread_id) await each.ended;
      const tuple = await saver.getTuple(config);
      // Time travel begins from an old step on purpose.
      known.add((config.configurable?.checkpoint_id ? await latest(config) : tuple)?.checkpoint.id);
      return tuple;
    },
    put(config, checkpoint, ...rest) {
      if (!isThread(config)) return saver.put(config, checkpoint, ...rest);
      return guarded(config, () => (known.add(checkpoint.id), saver.put(config, checkpoint, ...rest)));
    },
    putWrites(config, writes, task, ...rest) {
      if (!isThread(config)) return saver.putWrites(config, writes, task, ...rest);
      const isOutput = writes.some(([key]) => key === "messages" || key === "plan");
      return guarded(config, () => {
        if (isOutput) written.add(task);
        return saver.putWrites(config, isOutput ? [[WRITER, writer], ...writes] : writes, task, ...rest);
      });
    },
  };
  return new Proxy(saver, {
    get(target, key) {
      const value: unknown = Object.hasOwn(guard, key) ? Reflect.get(guard, key) : Reflect.get(target, key);
      return typeof value === "function" && key !== "constructor" ? value.bind(target) : value;
    },
  });
}
