// A loop that never yields, such as `while (true) {}`, can be stopped only from another thread.
// So a user's loop runs in a worker, and this file is both ends of it.
import { Worker, isMainThread, parentPort } from "node:worker_threads";
import { endingOfThrow } from "../compare/observe.js";
import type { Ending } from "../compare/types.js";
import { reasonOf } from "../errors.js";
import { JOBS } from "./compare-jobs.js";

type Jobs = typeof JOBS;
type Result<Name extends keyof Jobs> = Awaited<ReturnType<Awaited<ReturnType<Jobs[Name]>>>>;
/** `stray` is how the process would have ended: with an error that nothing caught, an exit, or never. */
type Outcome<Value> = { value?: Value; stray?: Ending };
type Note = { type: "alive" | "loaded" } | { type: "failed"; reason: string } | ({ type: "done" } & Outcome<never>);

const BEAT_MS = 100;
const LOADING_MS = 60_000;

export class LoopWorker {
  private worker: Worker | undefined;

  /** `patience`: milliseconds for which the loop may keep its thread busy without a pause. */
  run<Name extends keyof Jobs>(name: Name, input: Parameters<Jobs[Name]>[0], patience: number) {
    const worker = (this.worker ??= this.start());
    let [silence, limit] = [0, LOADING_MS];
    let timer: NodeJS.Timeout;
    return new Promise<Outcome<Result<Name>>>((resolve, reject) => {
      const lose = (stray: Ending) => {
        this.close();
        resolve({ stray });
      };
      timer = setInterval(() => {
        if ((silence += BEAT_MS) <= limit + BEAT_MS) return;
        lose({
          type: "never_ends",
          code: "blocked",
          text: `It kept the processor busy for ${limit} ms with no pause.`,
        });
      }, BEAT_MS);
      worker.on("error", (error) => lose(endingOfThrow(error)));
      worker.on("exit", () => lose({ type: "crash", text: "It ended the process." }));
      worker.on("message", (note: Note) => {
        silence = 0;
        if (note.type === "loaded") limit = patience;
        else if (note.type === "failed") reject(new Error(note.reason));
        else if (note.type === "done") resolve(note);
      });
      worker.postMessage({ name, input });
    }).finally(() => {
      clearInterval(timer);
      for (const event of ["error", "exit", "message"]) worker.removeAllListeners(event);
    });
  }

  close(): void {
    void this.worker?.terminate();
    this.worker = undefined;
  }

  private start(): Worker {
    const worker = new Worker(new URL(import.meta.url), { stdout: true });
    worker.stdout.pipe(process.stderr, { end: false });
    return worker;
  }
}

function serve(): void {
  const post = (note: Note) => parentPort!.postMessage(note);
  let stray: Ending | undefined;
  process.on("uncaughtException", (error) => (stray ??= endingOfThrow(error)));
  setInterval(() => post({ type: "alive" }), BEAT_MS);

  const work = async ({ name, input }: { name: keyof Jobs; input: never }) => {
    stray = undefined;
    const job = await JOBS[name](input);
    post({ type: "loaded" });
    const value = (await job()) as never;
    // A rejection that nothing awaits is reported a turn later.
    setImmediate(() => post({ type: "done", value, stray }));
  };
  const fail = (error: unknown) =>
    post({ type: "failed", reason: error instanceof Error ? error.message : reasonOf(error) });
  parentPort!.on("message", (job) => void work(job).catch(fail));
}

if (!isMainThread) serve();
