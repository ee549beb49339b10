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

export const TIMED_OUT = Symbol("timed out");

/** Settles as `promise` does, or gives TIMED_OUT, or rejects with the signal's reason: whichever comes first. */
export function withinTime<T>(promise: Promise<T>, timeout: number, signal?: AbortSignal) {
  return new Promise<T | typeof TIMED_OUT>((resolve, reject) => {
    let stopListening = () => {};
    const end =
      <V>(settle: (value: V) => void) =>
      (value: V) => {
        clearTimeout(timer);
        stopListening();
        settle(value);
      };
    const timer = setTimeout(end(resolve), Math.min(timeout, LONGEST_TIMER), TIMED_OUT);
    stopListening = onAbort(signal, () => end(reject)(signal?.reason));
    promise.then(end(resolve), end(reject));
  });
}

/** Stops waiting for `promise` when `signal` aborts. */
export function unlessAborted<T>(promise: PromiseLike<T> | T, signal?: AbortSignal): Promise<T> {
  if (!signal) return Promise.resolve(promise);
  return new Promise((resolve, reject) => {
    const stopListening = onAbort(signal, () => reject(signal.reason));
    Promise.resolve(promise).finally(stopListening).then(resolve, reject);
  });
}

/** Waits, or rejects with the signal's reason. */
export async function sleep(milliseconds: number, signal?: AbortSignal): Promise<void> {
  await withinTime(new Promise(() => {}), milliseconds, signal);
}
