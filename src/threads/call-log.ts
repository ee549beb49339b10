// A checkpoint is stored after its step, so it cannot say whether a call began. Each call with effects
// gets a record beside the thread, written before it starts. A checkpointer keeps the first write
// under a key, so of all runs that try to start a call, one reads its own token back.
import type { BaseMessage } from "@langchain/core/messages";
import type { RunnableConfig } from "@langchain/core/runnables";
import { v4 as randomId } from "@langchain/core/utils/uuid";
import { type BaseCheckpointSaver, emptyCheckpoint } from "@langchain/langgraph";
import type { Guard } from "../loops/create-run.js";
import type { Planned } from "../loops/plan-calls.js";
import { sleep } from "../support/abort.js";
import { isRepeatable } from "../tools/guard.js";
import { checkpointerOf, isPause } from "../upstream.js";
import { POLL_MS, SILENCE_MS, threadConflict } from "./lock.js";
import { fingerprint } from "./state.js";

/** Part of the stored format, as are the keys `start N` and `end N`. */
const NAMESPACE = "started_calls";
const HEARTBEAT_MS = 500;

const ALREADY_STARTED = "The call was started before, and is not run again. The outcome is unknown.";

/** A call that paused may start again, as a next attempt. One that was abandoned has no result on its way. */
type Ending = "paused" | "finished" | "abandoned";

class CallRecord {
  private readonly config: RunnableConfig;

  constructor(
    private readonly saver: BaseCheckpointSaver,
    private readonly threadId: unknown,
    private readonly id: string,
  ) {
    this.config = { configurable: { thread_id: threadId, checkpoint_ns: NAMESPACE, checkpoint_id: id } };
  }

  /** The latest attempt: who started it, how it ended, and when its run last showed life. */
  async read() {
    const stored = await this.saver.getTuple(this.config);
    const marks = new Map(stored?.pendingWrites?.map(([, key, value]) => [key, value]));
    let attempt = 0;
    while (marks.get(`end ${attempt}`) === "paused") attempt++;
    const ending = marks.get(`end ${attempt}`) as Ending | undefined;
    return { attempt, token: marks.get(`start ${attempt}`), ending, beat: stored?.checkpoint.ts };
  }

  beat(): Promise<unknown> {
    const thread = { configurable: { thread_id: this.threadId, checkpoint_ns: NAMESPACE } };
    return this.saver.put(
      thread,
      { ...emptyCheckpoint(), id: this.id },
      { source: "update", step: -1, parents: {} },
      {},
    );
  }

  mark(key: string, value: string): Promise<void> {
    return this.saver.putWrites(this.config, [[key, value]], fingerprint(key));
  }
}

/** Gives `work` the call if no run on this thread has started it, and a refusal in its place if one has. */
export async function startOnce<T>(
  guard: Guard,
  reply: BaseMessage,
  planned: Planned,
  work: (planned: Planned) => Promise<T>,
): Promise<T> {
  const { configurable, signal } = guard.config;
  const saver = checkpointerOf(guard.config);
  if (!saver || "refusal" in planned || isRepeatable(planned.tool, guard.trustHints)) return work(planned);
  signal?.throwIfAborted();

  const { id, name, args } = planned.call;
  const record = new CallRecord(saver, configurable?.thread_id, fingerprint(reply.id, id, name, args));
  const token = randomId();
  let seen = await record.read();
  const { attempt } = seen;
  if (seen.token === undefined) {
    await record.beat();
    await record.mark(`start ${attempt}`, token);
    seen = await record.read();
    // Another run was faster by a moment, so it is alive.
    if (seen.token !== token) throw threadConflict();
  } else {
    await requireNoRunner(record, seen, signal);
    return work({ call: planned.call, refusal: ALREADY_STARTED });
  }

  // A failure of the database shows when the step is stored. Here it must not cost the result.
  const heartbeat = setInterval(() => void record.beat().catch(() => {}), HEARTBEAT_MS);
  const end = (ending: Ending) => record.mark(`end ${attempt}`, ending).finally(() => clearInterval(heartbeat));
  try {
    const result = await work(planned);
    await end(signal?.aborted ? "abandoned" : "finished").catch(() => {});
    return result;
  } catch (error) {
    await end(isPause(error) ? "paused" : "abandoned");
    throw error;
  }
}

/** Tells a crash from a run that is still at work, as after a double click, and leaves the thread to that run. */
async function requireNoRunner(
  record: CallRecord,
  first: Awaited<ReturnType<CallRecord["read"]>>,
  signal?: AbortSignal,
) {
  for (let waited = 0; !first.ending && waited < SILENCE_MS; waited += POLL_MS) {
    await sleep(POLL_MS, signal);
    const { attempt, ending, beat } = await record.read();
    if (ending === "abandoned") return;
    if (ending || attempt !== first.attempt || beat !== first.beat) throw threadConflict();
  }
}
