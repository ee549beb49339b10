// createAgent starts all calls of a reply at once. Here they wait for each other, are planned together,
// and then go a batch at a time, in the reply's order.
import { type BaseMessage, ToolMessage } from "@langchain/core/messages";
import { GraphInterrupt } from "@langchain/langgraph";
import { isPause } from "../errors.js";
import { MODEL_TEXTS } from "../messages/model-texts.js";
import type { Call } from "../messages/normal.js";
import { TIMED_OUT, withinTime } from "../support/abort.js";
import type { CallLog } from "../threads/call-log.js";
import type { Outcome } from "../tools/call.js";
import { type Guard, type Planned, hasEffects, refuseCall, unwrapPause } from "../tools/guard.js";
import { planCalls } from "./plan-calls.js";

/** What is known of a call that retry middleware may send again. */
export interface Attempts {
  /** Set once the call must not run again. */
  outcome?: Outcome;
  /** An error that has to end the run. */
  failure?: unknown;
}

interface Arrival {
  call: Call;
  guard: Guard;
  /** Lets the call go, and settles as it does. */
  start(planned: Planned): Promise<unknown>;
  cancel(error: unknown): void;
}

/** Earlier middleware may answer a call itself. That call never arrives, and nothing tells us. */
const LONGEST_WAIT_MS = 3000;

export class CallOrder {
  /** The ids of the calls that have yet to arrive. */
  private readonly expected: Set<string>;
  private readonly positions: Map<string, number>;
  private readonly attempts = new Map<string, Attempts>();
  private readonly waiting: Arrival[] = [];
  private queue: Promise<unknown>;
  private onArrival = () => {};
  private lastStarted = -1;

  /** `earlierRun`: the log, if the reply came in an earlier run. Calls whose results that run stored do not arrive. */
  constructor(
    private readonly reply: BaseMessage,
    open: Call[],
    earlierRun: CallLog | undefined,
    private readonly maxConcurrency = Infinity,
  ) {
    this.expected = new Set(open.map(({ id }) => id));
    this.positions = new Map(open.map(({ id }, index) => [id, index]));
    this.queue = Promise.resolve(earlierRun?.readCheckpoints()).then((tuples = []) => {
      const written = tuples.flatMap((tuple) => tuple?.pendingWrites ?? []).flatMap(([, , value]) => value);
      for (const each of written) if (ToolMessage.isInstance(each)) this.expected.delete(each.tool_call_id);
    });
  }

  /** Runs `work` when it is this call's turn. It runs in the caller's async context, where interrupt() finds its task. */
  inTurn<T>(guard: Guard, call: Call, work: (planned: Planned, attempts: Attempts) => Promise<T>): Promise<T> {
    const attempts = this.attempts.get(call.id) ?? {};
    const running: Promise<T> = new Promise<Planned>((resolve, cancel) => {
      this.waiting.push({ call, guard, cancel, start: (planned) => (resolve(planned), running) });
    }).then((planned) => {
      const position = this.positions.get(call.id) ?? Infinity;
      const isLate = !this.attempts.has(call.id) && position < this.lastStarted && hasEffects(guard, planned);
      this.attempts.set(call.id, attempts);
      if (hasEffects(guard, planned)) this.lastStarted = Math.max(this.lastStarted, position);
      return work(isLate ? refuseCall(call, MODEL_TEXTS.laterCallRan) : planned, attempts);
    });
    this.expected.delete(call.id);
    if (this.waiting.length === 1) this.queue = this.queue.catch(() => {}).then(() => this.release());
    this.onArrival();
    return running;
  }

  private async release(): Promise<void> {
    const isComplete = () => this.expected.size === 0 || this.waiting.length >= this.maxConcurrency;
    if (!isComplete()) {
      const complete = new Promise<void>((resolve) => (this.onArrival = () => isComplete() && resolve()));
      if ((await withinTime(complete, LONGEST_WAIT_MS)) === TIMED_OUT) this.expected.clear();
    }
    const positionOf = ({ call }: Arrival) => this.positions.get(call.id) ?? this.positions.size;
    const arrivals = this.waiting.splice(0).sort((a, b) => positionOf(a) - positionOf(b));
    const byId = new Map(arrivals.map((each) => [each.call.id, each]));
    const guard = { ...arrivals[0]!.guard, tools: [...new Set(arrivals.flatMap((each) => each.guard.tools))] };
    const calls = arrivals.map(({ call }) => call);
    try {
      for (const batch of await planCalls(guard, this.reply, calls)) {
        const ended = await Promise.allSettled(batch.map((planned) => byId.get(planned.call.id)!.start(planned)));
        // The later calls pause too, with no question of their own, and run after the resume.
        if (ended.some((each) => each.status === "rejected" && isPause(each.reason))) throw new GraphInterrupt([]);
        for (const { call } of batch) {
          const { failure } = this.attempts.get(call.id)!;
          if (failure) throw failure;
        }
      }
    } catch (error) {
      for (const each of arrivals) each.cancel(unwrapPause(error));
    }
  }
}
