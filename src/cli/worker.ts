// A loop that never yields, such as `while (true) {}`, can be stopped only from another thread.
// So a user's loop runs in a worker, and this file is both ends of it. Jobs take and give plain data.
import { existsSync } from "node:fs";
import { Worker, isMainThread, parentPort } from "node:worker_threads";
import { SafeChatDeepSeek } from "../deepseek/safe-chat-deepseek.js";
import { openEndpoint } from "../endpoint.js";
import { reasonOf } from "../errors.js";
import type { MessageInput } from "../loops/options.js";
import { compareLoops } from "../testing/compare/compare-loops.js";
import { findScenario, runScenario } from "../testing/compare/grade.js";
import { endingOfThrow } from "../testing/compare/observe.js";
import type { Ending, Side, Sides } from "../testing/compare/types.js";
import type { Mask } from "../testing/snapshots/mask.js";
import { loadLoop, loadTools } from "./load-module.js";
import { messagesAsJson } from "./output.js";

export interface JobOptions {
  loop?: string;
  graph?: string;
  tools?: string;
  model?: string;
  offline?: boolean;
  recording?: string;
  mask?: Mask[];
  timeout?: number;
}

/** Longer than a tool may take in our loops, since a question's tools are real ones. */
const QUESTION_TIMEOUT_MS = 150_000;

export const plainSide = (side: Side<unknown>): Side<unknown> => ({
  ...side,
  messages: messagesAsJson(side.messages, { verbatim: true }),
});

/** Each loads the user's files, and returns the function that does the work. */
export const JOBS = {
  async scenario({ file, name, timeout }: { file: string; name: string; timeout: number | undefined }) {
    const loop = await loadLoop(file);
    return async () => plainSide(await runScenario(loop, findScenario(name), timeout));
  },

  async question({ messages, options }: { messages: MessageInput[]; options: JobOptions }) {
    const { loop, graph, mask, recording } = options;
    const loops = {
      ...(loop !== undefined && { manual: await loadLoop(loop) }),
      ...(graph !== undefined && { graph: await loadLoop(graph) }),
    };
    const timeout = options.timeout ?? ((loop ?? graph) ? undefined : QUESTION_TIMEOUT_MS);
    const tools = await loadTools(options.tools);
    const isReplay = recording !== undefined && existsSync(recording);
    const { settings, live } = await openEndpoint({ ...options, quiet: recording !== undefined });
    if (recording !== undefined && !isReplay && !live) {
      throw new Error(
        `Cannot replay ${recording}: there is no such file. Set DEEPSEEK_API_KEY, and run again to record it.`,
      );
    }
    const model = new SafeChatDeepSeek(settings);
    return async (): Promise<Sides<unknown>> => {
      const sides = await compareLoops({ ...loops, tools, messages, model, mask, timeout, recording });
      return { ...sides, manual: plainSide(sides.manual), graph: plainSide(sides.graph) };
    };
  },
};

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
