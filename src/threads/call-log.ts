// Why a payment runs once. A checkpoint is stored after its step, so it cannot say whether a call began.
// So each call is claimed in a log before it starts, and its outcome is written there when it ends.
// Whoever later finds the call open takes that outcome. Only a claim with no outcome is "unknown".
import { type BaseMessage, ToolMessage } from "@langchain/core/messages";
import { v4 as randomId } from "@langchain/core/utils/uuid";
import { type BaseCheckpointSaver, Command } from "@langchain/langgraph";
import { findByName } from "../deepseek/tool-names.js";
import { isPause } from "../errors.js";
import { MODEL_TEXTS } from "../messages/model-texts.js";
import { type Call, normalize } from "../messages/normal.js";
import { onAbort, sleep } from "../support/abort.js";
import type { Outcome } from "../tools/call.js";
import { type Allowed, type Guard, hasEffects, isRepeatable } from "../tools/guard.js";
import { errorMessage } from "../tools/result.js";
import { checkpointerOf, scratchpadOf } from "../upstream.js";
import { Lock, SideRecords } from "./lock.js";
import { readVersion2Call } from "./older-versions.js";
import { withoutLockCheck } from "./run-saver.js";
import { type ThreadScope, fingerprint } from "./state.js";
import { storableCommand, storableMessage } from "./storable.js";

export type Claim =
  | { kind: "denied"; outcome: Outcome }
  | { kind: "won"; saveOutcome(running: Promise<Outcome>): Promise<Outcome>; withdraw(): Promise<void> };

/** An outcome as the log holds it. See `CallLog.endsStep`. */
type Stored = ({ result: ToolMessage } | { command: ConstructorParameters<typeof Command>[0] }) & { endsStep?: true };

/** Outcomes that the database would not take. A later run in this process still finds them. */
const unsaved = new WeakMap<BaseCheckpointSaver, Map<string, Stored>>();

/** Each call has a namespace with one record in it. */
const ONLY_RECORD = 1;

const STORAGE_CHECKS = { atOnce: 10, later: 60, pauseMs: 50 };

/** The log of one reply's calls. There is none without a checkpointer. */
export function openCallLog(guard: Guard, reply: BaseMessage, scope: ThreadScope): CallLog | undefined {
  const saver = checkpointerOf(guard.config);
  // A result must reach the log even after the run has lost its lock.
  return saver && new CallLog(withoutLockCheck(saver), guard, reply, scope);
}

export class CallLog {
  /**
   * LangGraph matches a step's pauses, subgraphs and tasks by their position. A resume that takes a call from the log
   * skips it, which would shift those positions. So the step ends after a call that may have used one.
   */
  endsStep = false;
  private readonly calls: Map<string, Call>;
  private isReplyStored: Promise<boolean> | undefined;

  constructor(
    private readonly saver: BaseCheckpointSaver,
    private readonly guard: Guard,
    private readonly reply: BaseMessage,
    private readonly scope: ThreadScope,
  ) {
    this.calls = new Map(normalize(reply).calls.map((call) => [call.id, call]));
  }

  /** What came of the call in an earlier run. Undefined if it never started, or if it may start again. */
  async findOutcome(call: Call, { willRun = true } = {}): Promise<Outcome | undefined> {
    if (this.scope.isReplyNew) return undefined;
    let entry = await this.read(call);
    if (entry.isClaimed && !entry.stored && !this.scope.lock) {
      // The call may still be running. Its lock says whether it is.
      await (await this.lockCall(call)).release();
      entry = await this.read(call);
    }
    if (entry.stored) return this.restore(entry.stored);
    return entry.isClaimed && !(willRun && this.mayRepeat(call)) ? this.unknown(call) : undefined;
  }

  /** Whether the call has started, and whether it has asked a question of its own. */
  progressOf(call: Call): Promise<{ isClaimed: boolean; hasPaused: boolean }> {
    return this.read(call);
  }

  /** For a call whose entry a cleanup may have deleted. From now on its outcome is unknown. */
  async assumeStarted(call: Call): Promise<void> {
    await this.recordsOf(call).create(ONLY_RECORD);
    await this.recordsOf(call).write(ONLY_RECORD, "start 0", randomId());
  }

  /** Of all runs that claim a call, one wins. */
  async claim(planned: Allowed): Promise<Claim> {
    const { call } = planned;
    // Do not start until the reply is stored. Otherwise, after a crash, the model would ask for the payment again.
    if (hasEffects(this.guard, planned) && !(await (this.isReplyStored ??= this.waitForStorage()))) {
      return { kind: "denied", outcome: errorMessage(this.guard, call, MODEL_TEXTS.replyNotStored) };
    }
    // Under a parent graph or createAgent the run has no lock, so the call takes one of its own.
    const ownLock = this.scope.lock ? undefined : await this.lockCall(call);
    const lock = this.scope.lock ?? ownLock!;
    let letGo!: () => void;
    const held = lock.holdFor(new Promise<void>((resolve) => (letGo = resolve)));
    const stopListening = onAbort(ownLock && this.guard.config.signal, () => void ownLock?.release());
    const finish = async () => {
      stopListening();
      letGo();
      await held;
      await ownLock?.release();
    };
    try {
      const claim = await this.writeClaim(call, lock, finish);
      if (claim.kind === "denied") await finish();
      return claim;
    } catch (error) {
      await finish();
      throw error;
    }
  }

  private async writeClaim(call: Call, lock: Lock, finish: () => Promise<void>): Promise<Claim> {
    const records = this.recordsOf(call);
    const token = randomId();
    let attempt = 0;
    // If this write fails too, the claim stays, and the outcome counts as unknown. That is the safe side.
    const withdraw = (why: string = token) => records.write(ONLY_RECORD, `end ${attempt}`, why, token).catch(() => {});
    await lock.confirm();
    await records.create(ONLY_RECORD);
    for (let entry; ; attempt = entry.attempt) {
      try {
        await records.write(ONLY_RECORD, `start ${attempt}`, token);
        entry = await this.read(call, { olderVersions: false });
        await lock.confirm();
      } catch (error) {
        await withdraw();
        throw error;
      }
      if (entry.stored) return { kind: "denied", outcome: this.restore(entry.stored) };
      if (entry.attempt !== attempt) continue;
      if (entry.tokens.every((each) => each === token) || this.mayRepeat(call)) break;
      return { kind: "denied", outcome: this.unknown(call) };
    }

    const saveOutcome = async (running: Promise<Outcome>) => {
      try {
        const outcome = await running;
        await this.save(call, outcome);
        return outcome;
      } catch (error) {
        if (isPause(error)) await withdraw("paused");
        throw error;
      } finally {
        await finish();
      }
    };
    return { kind: "won", saveOutcome, withdraw: () => withdraw().then(finish) };
  }

  /** Never rejects: the step's own write may still store the result. */
  private async save(call: Call, outcome: Outcome): Promise<void> {
    const { interruptCounter = -1, subgraphCounter = 0, callCounter = 0 } = scratchpadOf(this.guard.config) ?? {};
    this.endsStep ||= interruptCounter >= 0 || subgraphCounter + callCounter > 0;
    const stored: Stored = {
      ...(ToolMessage.isInstance(outcome)
        ? { result: storableMessage(outcome) }
        : { command: storableCommand(outcome) }),
      ...(this.endsStep && { endsStep: true }),
    };
    const write = () => this.recordsOf(call).write(ONLY_RECORD, "outcome", stored);
    const keepHere = () =>
      unsaved.set(this.saver, (unsaved.get(this.saver) ?? new Map()).set(this.keyOf(call), stored));
    await write().catch(write).catch(keepHere);
  }

  private restore(stored: Stored): Outcome {
    this.endsStep ||= stored.endsStep === true;
    return "result" in stored ? stored.result : new Command(stored.command);
  }

  private unknown(call: Call): Outcome {
    this.endsStep = true;
    return errorMessage(this.guard, call, MODEL_TEXTS.alreadyStarted);
  }

  /** The call's latest attempt. `start N` holds its token. It is withdrawn if `end N` holds that token or "paused". */
  private async read(call: Call, { olderVersions = true } = {}) {
    let record = await this.recordsOf(call).read();
    if (!record.exists && olderVersions) record = await readVersion2Call(this.saver, this.guard, this.reply, call);
    const { valuesOf } = record;
    const startsOf = (attempt: number) => valuesOf<string>(`start ${attempt}`);
    const endsOf = (attempt: number) => valuesOf<string>(`end ${attempt}`);
    const isWithdrawn = (attempt: number) =>
      endsOf(attempt).includes("paused") || endsOf(attempt).includes(startsOf(attempt)[0]!);
    let [attempt, hasPaused] = [0, false];
    for (; isWithdrawn(attempt); attempt++) hasPaused ||= endsOf(attempt).includes("paused");
    const tokens = startsOf(attempt);
    const stored = valuesOf<Stored>("outcome")[0] ?? unsaved.get(this.saver)?.get(this.keyOf(call));
    return { attempt, tokens, isClaimed: tokens.length > 0, hasPaused, stored };
  }

  private mayRepeat(call: Call): boolean {
    const tool = findByName(this.guard.tools, call.name);
    return !tool || isRepeatable(tool, this.guard.trustHints);
  }

  /** The checkpoints that this step began from: the graph's own, and those of its parents. */
  readCheckpoints() {
    const { thread_id, checkpoint_map: ids } = this.guard.config.configurable!;
    const read = ([checkpoint_ns, checkpoint_id]: [string, unknown]) =>
      this.saver.getTuple({ configurable: { thread_id, checkpoint_ns, checkpoint_id } });
    return Promise.all(Object.entries(ids).map(read));
  }

  /** Unless `durability` is "sync", LangGraph starts a step while the one before is still being stored. */
  private async waitForStorage(): Promise<boolean> {
    if (this.scope.isSync) return true;
    // The first tries use no timer, so that a test with fake timers gets through.
    for (let tries = 0; tries < STORAGE_CHECKS.atOnce + STORAGE_CHECKS.later; tries++) {
      if ((await this.readCheckpoints()).every(Boolean)) return true;
      if (tries >= STORAGE_CHECKS.atOnce) await sleep(STORAGE_CHECKS.pauseMs, this.guard.config.signal);
    }
    return false;
  }

  /** Uses the arguments in the reply, which middleware cannot change. */
  private keyOf({ id }: Call): string {
    return fingerprint(this.reply.id, id, this.calls.get(id)?.args);
  }

  /** A namespace for each call, so that a cleanup which keeps the latest checkpoint of each keeps them all. */
  private recordsOf(call: Call): SideRecords {
    return new SideRecords(this.saver, this.guard.config.configurable?.thread_id, `call_${this.keyOf(call)}`);
  }

  private lockCall(call: Call): Promise<Lock> {
    return Lock.acquire(this.saver, this.guard.config, { namespace: `lock_${this.keyOf(call)}` });
  }
}
