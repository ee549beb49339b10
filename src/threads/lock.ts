// One run at a time on a thread, across processes, through the checkpointer's public methods.
//
// The lock is a row of numbered entries, in a namespace of its own. To take it or renew it, a run writes its token
// into the next entry, and reads that back. A checkpointer keeps the first write under a key, so only one run
// finds its own token. Clocks are never compared: a lock has expired when a waiting run sees no renewal for a while.
import type { RunnableConfig } from "@langchain/core/runnables";
import { v4 as randomId } from "@langchain/core/utils/uuid";
import { type BaseCheckpointSaver, emptyCheckpoint } from "@langchain/langgraph";
import { ToolLoopError } from "../errors.js";
import { onAbort, sleep } from "../support/abort.js";
import { fingerprint } from "./state.js";

const RENEW_MS = 1000;
/** For this long after a renewal began, the holder knows that nobody has taken the lock. */
const TRUSTED_MS = 2500;
const EXPIRY_MS = 4000;
const POLL_MS = 40;

const threadConflict = () =>
  new ToolLoopError(
    "thread_conflict",
    "Another run is at work on this thread, or has taken it over. Read the thread with getState, and send again if need be.",
  );

/** A UUID that sorts by its number, and before every checkpoint of LangGraph's. Some savers take only UUIDs. */
const numberedId = (number: number) => `00000000-0000-6000-8000-${String(number).padStart(12, "0")}`;

/** Values that we keep beside a thread's checkpoints, as the pending writes of empty checkpoints. */
export class SideRecords {
  constructor(
    private readonly saver: BaseCheckpointSaver,
    private readonly threadId: unknown,
    private readonly namespace: string,
  ) {}

  /** The record with that id, or else the latest. Without a unique index, a key can have two values. */
  async read(id?: string) {
    const tuple = await this.saver.getTuple(this.config(id));
    const valuesOf = <T>(key: string) =>
      tuple?.pendingWrites?.flatMap((each) => (each[1] === key ? [each[2] as T] : [])) ?? [];
    return { number: Number(tuple?.checkpoint.id.slice(-12) ?? 0), exists: tuple !== undefined, valuesOf };
  }

  async create(number: number): Promise<void> {
    const checkpoint = { ...emptyCheckpoint(), id: numberedId(number) };
    await this.saver.put(this.config(), checkpoint, { source: "update", step: -1, parents: {} }, {});
  }

  /** Only the first write with a given `slot`, a UUID, is kept. */
  write(number: number, key: string, value: unknown, slot = fingerprint(key)): Promise<void> {
    return this.saver.putWrites(this.config(numberedId(number)), [[key, value]], slot);
  }

  private config(id?: string): RunnableConfig {
    return { configurable: { thread_id: this.threadId, checkpoint_ns: this.namespace, checkpoint_id: id } };
  }
}

interface Entry {
  number: number;
  tokens: string[];
  isFree: boolean;
  hasHolder: boolean;
  isEnding: boolean;
}

interface LockOptions {
  namespace?: string;
  /** Called if there is no entry at all: the thread is new, or from an older version, or a cleanup took them. */
  beforeFirstEntry?: (() => Promise<void>) | undefined;
}

/** The locks that this process holds. So its own runs exclude each other even if the checkpointer overwrites writes. */
const heldHere = new WeakMap<BaseCheckpointSaver, Map<string, Lock>>();

export class Lock {
  private readonly token = randomId();
  /** The latest entry that we read back as ours. */
  private confirmedEntry = 0;
  /** The latest entry that may hold our token. */
  private attemptedEntry = 0;
  private renewedAt = Date.now();
  private renewal: Promise<void> | undefined;
  private timer: ReturnType<typeof setInterval> | undefined;
  private readonly unfinished = new Set<Promise<unknown>>();
  private isGone = false;
  /** The run is over, but a call or a write is not. Another run then waits, and is not rejected. */
  private isEnding = false;
  private forget = () => {};

  private constructor(private readonly entries: SideRecords) {}

  /** Rejects with `thread_conflict` if a living run has the lock. After a crash, it waits for the lock to expire. */
  static async acquire(saver: BaseCheckpointSaver, config: RunnableConfig, options: LockOptions): Promise<Lock> {
    const { namespace = "lock", beforeFirstEntry } = options;
    const { signal, configurable } = config;
    signal?.throwIfAborted();
    const locks = heldHere.get(saver) ?? new Map<string, Lock>();
    const key = `${namespace} ${configurable?.thread_id}`;
    const other = locks.get(key);
    if (other && !other.isEnding && other.age < EXPIRY_MS) throw threadConflict();

    const lock = new Lock(new SideRecords(saver, configurable?.thread_id, namespace));
    heldHere.set(saver, locks.set(key, lock));
    const stopListening = onAbort(signal, () => (lock.isEnding = true));
    lock.forget = () => {
      stopListening();
      if (locks.get(key) === lock) locks.delete(key);
    };
    try {
      const latest = await lock.readLatest();
      if (latest.number === 0) await beforeFirstEntry?.();
      await lock.take(latest, other !== undefined, signal);
    } catch (error) {
      await lock.release();
      throw error;
    }
    // A renewal that fails is tried again by the next one, or by `confirm`.
    lock.timer = setInterval(() => void lock.renew().catch(() => {}), RENEW_MS);
    return lock;
  }

  /** Throws if another run has taken the lock, as it can while this process is paused. */
  async confirm(): Promise<void> {
    // A renewal that began before the pause proves nothing about now, so it may take two.
    for (let tries = 0; tries < 2 && this.age > TRUSTED_MS; tries++) await this.renew();
    if (this.isGone) throw threadConflict();
  }

  /** Keeps the lock until `work` has ended, even if the run ends first. */
  holdFor<T>(work: Promise<T>): Promise<T> {
    const held = work.finally(() => this.unfinished.delete(held));
    this.unfinished.add(held);
    return held;
  }

  /** Never rejects: if the release cannot be written, the lock expires. */
  async release(): Promise<void> {
    this.isEnding = true;
    if (this.unfinished.size > 0) {
      this.renew().catch(() => {});
      return void Promise.allSettled(this.unfinished).then(() => this.release());
    }
    clearInterval(this.timer);
    await this.renewal?.catch(() => {});
    this.isGone = true;
    await this.markReleased().catch(() => {});
    this.forget();
  }

  private get age(): number {
    return Math.abs(Date.now() - this.renewedAt);
  }

  /** A holder that renews the lock is alive, so we give up, unless it says that it is ending. */
  private async take(entry: Entry, isEndingHere: boolean, signal: AbortSignal | undefined): Promise<void> {
    let isHolderEnding = isEndingHere || entry.isEnding;
    for (let msSinceRenewal = 0; ; msSinceRenewal += POLL_MS) {
      if (entry.isFree || msSinceRenewal >= EXPIRY_MS) {
        // A crash can leave an entry with no token. Whoever writes one first has it.
        const holders = await this.writeToken(entry.isFree || entry.hasHolder ? entry.number + 1 : entry.number);
        if (holders === "ours") return;
        if (holders === "theirs") throw threadConflict();
        // Without a unique index, two tokens can land in one entry. Each run that sees both steps back,
        // and the last one to do so finds the lock free.
        await this.markReleased();
        await sleep(Math.random() * POLL_MS, signal);
        entry = await this.readLatest();
        [msSinceRenewal, isHolderEnding] = [0, false];
        continue;
      }
      await sleep(POLL_MS, signal);
      this.renewedAt = Date.now();
      const next = await this.readLatest();
      if (next.hasHolder && (next.number !== entry.number || next.isFree || !entry.hasHolder)) {
        if (!isHolderEnding && !next.isEnding) throw threadConflict();
        [msSinceRenewal, isHolderEnding] = [0, next.isEnding];
      }
      entry = next;
    }
  }

  private async readLatest(): Promise<Entry> {
    const { number, exists, valuesOf } = await this.entries.read();
    const holders = valuesOf<{ token: string; isEnding?: true }>("holder");
    const released = valuesOf<string>("released");
    const tokens = holders.map(({ token }) => token);
    const isFree = !exists || (released.length > 0 && tokens.every((token) => released.includes(token)));
    return { number, tokens, isFree, hasHolder: tokens.length > 0, isEnding: holders.some((each) => each.isEnding) };
  }

  private async writeToken(number: number): Promise<"ours" | "theirs" | "undecided"> {
    const began = Date.now();
    await this.entries.create(number);
    this.attemptedEntry = number;
    await this.entries.write(number, "holder", { token: this.token, ...(this.isEnding && { isEnding: true }) });
    const latest = await this.readLatest();
    if (latest.number <= number && latest.tokens.every((token) => token === this.token)) {
      [this.confirmedEntry, this.renewedAt] = [number, began];
      return "ours";
    }
    if (latest.tokens.includes(this.token)) return "undecided";
    this.attemptedEntry = 0;
    // A cleanup can leave the token of a long finished run in an entry that it deleted.
    return latest.isFree && latest.number === number ? "undecided" : "theirs";
  }

  private renew(): Promise<void> {
    if (this.isGone) return Promise.resolve();
    return (this.renewal ??= this.writeToken(this.confirmedEntry + 1)
      .then((holders) => void (this.isGone ||= holders !== "ours"))
      .finally(() => (this.renewal = undefined)));
  }

  private async markReleased(): Promise<void> {
    if (this.attemptedEntry > 0) await this.entries.write(this.attemptedEntry, "released", this.token, this.token);
  }
}
