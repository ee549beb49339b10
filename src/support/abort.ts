import { setMaxListeners } from "node:events";

/** Calls `listener` when `signal` aborts, at once if it has. Returns a function that stops listening. */
export function onAbort(signal: AbortSignal | undefined, listener: () => void): () => void {
  if (!signal) return () => {};
  if (signal.aborted) listener();
  // Hundreds of calls may share one signal; each removes its listener, so there is no leak to warn of.
  setMaxListeners(0, signal);
  signal.addEventListener("abort", listener);
  return () => signal.removeEventListener("abort", listener);
}

// Node fires a longer timer at once.
const LONGEST_TIMER = 2 ** 31 - 1;

/**
 * Settles as `work` does, unless the time runs out or `signal` aborts first. Then it rejects at
 * once, with `timeoutError()` or the signal's reason, and aborts the signal that `work` was given.
 */
export async function withDeadline<T>(
  limits: { timeout: number; signal: AbortSignal | undefined; timeoutError: () => Error },
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const { timeout, signal, timeoutError } = limits;
  signal?.throwIfAborted();
  const controller = new AbortController();
  let timer: NodeJS.Timeout | undefined;
  let stopListening: (() => void) | undefined;
  try {
    return await new Promise<T>((resolve, reject) => {
      const stop = (reason: unknown) => {
        reject(reason);
        controller.abort(reason);
      };
      timer = setTimeout(() => stop(timeoutError()), Math.min(timeout, LONGEST_TIMER));
      stopListening = onAbort(signal, () => stop(signal?.reason));
      work(controller.signal).then(resolve, reject);
    });
  } finally {
    clearTimeout(timer);
    stopListening?.();
  }
}

/** Stops waiting for `promise` when `signal` aborts. */
export function unlessAborted<T>(promise: PromiseLike<T> | T, signal?: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const stopListening = onAbort(signal, () => reject(signal?.reason));
    Promise.resolve(promise).finally(stopListening).then(resolve, reject);
  });
}

/** Waits, or rejects with the signal's reason. */
export async function sleep(milliseconds: number, signal?: AbortSignal): Promise<void> {
  let timer: NodeJS.Timeout | undefined;
  const elapsed = new Promise((resolve) => (timer = setTimeout(resolve, milliseconds)));
  await unlessAborted(elapsed, signal).finally(() => clearTimeout(timer));
}
