// Hundreds of calls may wait on one signal. Node warns past ten listeners, so they share one.
const waiting = new WeakMap<AbortSignal, Set<() => void>>();

function tellWaiting(this: AbortSignal): void {
  for (const listener of waiting.get(this) ?? []) listener();
}

/** Calls `listener` when `signal` aborts, at once if it has. Returns a function that stops listening. */
export function onAbort(signal: AbortSignal | undefined, listener: () => void): () => void {
  if (signal?.aborted) listener();
  if (!signal || signal.aborted) return () => {};
  const listeners = waiting.get(signal) ?? new Set();
  waiting.set(signal, listeners);
  if (listeners.size === 0) signal.addEventListener("abort", tellWaiting);
  listeners.add(listener);
  return () => {
    listeners.delete(listener);
    if (listeners.size === 0) signal.removeEventListener("abort", tellWaiting);
  };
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
  let timer: ReturnType<typeof setTimeout> | undefined;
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
  let timer: ReturnType<typeof setTimeout> | undefined;
  const elapsed = new Promise((resolve) => (timer = setTimeout(resolve, milliseconds)));
  await unlessAborted(elapsed, signal).finally(() => clearTimeout(timer));
}
