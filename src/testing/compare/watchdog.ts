import type { Ending } from "./types.js";

const TICK_MS = 50;
const IDLE_MS = 3000;
const BUSY_MS = 30_000;
/** A real server may ask its client to wait ten minutes. */
const RETRY_AFTER_MS = 660_000;
const TOOL_RUNS_PER_REQUEST = 100;
/** A request has a timer that would hold the process open, so it fails, unless its client tries without end. */
const FAILED_REQUESTS = 20;

type Activity = "model" | "request" | "tool";

/** Decides that a loop never ends: it takes too many steps, or it makes no progress. */
export class Watchdog {
  readonly ending: Promise<Ending>;
  private end!: (ending: Ending) => void;
  private readonly started = { model: 0, request: 0, tool: 0 };
  private readonly running = { model: 0, request: 0, tool: 0 };
  private readonly timer: ReturnType<typeof setInterval>;
  private quietFor = 0;
  private isOver = false;
  private lateRequests = 0;

  constructor(private readonly limits: { timeout: number | undefined; maxRequests: number; isLive: boolean }) {
    this.ending = new Promise((resolve) => (this.end = resolve));
    // Ticks are counted, so that a busy machine or a slow import is not held against the loop.
    this.timer = setInterval(() => this.tick(), TICK_MS);
  }

  /** Call before each step. Once the loop is over, it lets no step through. */
  begin(activity: Activity): Promise<never> | undefined {
    const most = this.limits.maxRequests * (activity === "tool" ? TOOL_RUNS_PER_REQUEST : 1);
    if (++this.started[activity] > most) {
      const steps = activity === "tool" ? "tool runs" : "requests";
      this.give("too_many_steps", `It was still going after ${most} ${steps}.`);
    }
    if (this.isOver) {
      // A loop that catches every error would spin on a failure. Left waiting, it is only garbage.
      const fails = activity === "request" && ++this.lateRequests <= FAILED_REQUESTS;
      return fails ? Promise.reject(new Error("The comparison is over.")) : new Promise(() => {});
    }
    this.running[activity]++;
    this.quietFor = 0;
    return undefined;
  }

  finish(activity: Activity): void {
    this.running[activity]--;
    this.quietFor = 0;
  }

  stop(): void {
    clearInterval(this.timer);
    this.isOver = true;
  }

  private tick(): void {
    const { model, request, tool } = this.running;
    // A request to a real model has a timeout of its own.
    if (this.limits.isLive && request > 0) return;
    const awaited = tool > 0 ? "a tool" : model + request > 0 ? "the model" : undefined;
    const own = this.limits.timeout ?? (awaited ? BUSY_MS : IDLE_MS);
    const limit = this.limits.isLive && model > 0 ? Math.max(own, RETRY_AFTER_MS) : own;
    if ((this.quietFor += TICK_MS) < limit) return;
    const what = awaited ? `waited for ${awaited}` : "sent no request, ran no tool and did not return";
    this.give("stalled", `It ${what} for ${limit} ms. If it needs longer, raise the timeout.`);
  }

  private give(code: string, text: string): void {
    this.stop();
    this.end({ type: "never_ends", code, text });
  }
}
