// Each run has a worker of its own, so nothing is left from the last, and Stop can always end it.
import type { FromWorker, Job, ToWorker } from "./protocol.ts";

declare const WORKER_SOURCE: string;

/** A promise that nobody awaited may still print. */
const LINGER_MS = 3000;

// worker.js is the page's last script. This module loads before it.
const address = new Promise<string>((resolve) =>
  addEventListener("DOMContentLoaded", () =>
    resolve(URL.createObjectURL(new Blob([WORKER_SOURCE], { type: "text/javascript" }))),
  ),
);
const startWorker = async () => new Worker(await address);

/** Started ahead of time, as LangChain takes a moment to load. */
let spare: Promise<Worker> | undefined = startWorker();

export interface Running {
  send(message: ToWorker): void;
  stop(): void;
}

export function startJob(job: Job, receive: (message: FromWorker) => void): Running {
  const worker = spare ?? startWorker();
  spare = undefined;
  let isStopped = false;
  const running: Running = {
    send: (message) => void worker.then((started) => started.postMessage(message)),
    stop() {
      isStopped = true;
      void worker.then((started) => started.terminate());
    },
  };
  const onMessage = (message: FromWorker) => {
    if (isStopped) return;
    if (message.type === "done") {
      spare ??= startWorker();
      setTimeout(() => running.stop(), LINGER_MS);
    }
    receive(message);
  };
  void worker.then((started) => {
    started.onmessage = ({ data }: MessageEvent<FromWorker>) => onMessage(data);
    started.onerror = ({ message }) => onMessage({ type: "done", outcome: { failure: { message } } });
  });
  running.send(job);
  return running;
}
