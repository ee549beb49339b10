import { ToolLoopError } from "../errors.js";
import { isPause } from "../private-apis/tools.js";
import { unlessAborted } from "../support/abort.js";
import { type Guard, abortError, callbackFailure } from "./create-run.js";

/** Waits for a function of the user's, unless the run is stopped first. A throw becomes a typed error. */
export async function callBack<T>(guard: Guard, name: string, ask: () => T | Promise<T>): Promise<T> {
  const { signal } = guard.config;
  try {
    signal?.throwIfAborted();
    return await unlessAborted(ask(), signal);
  } catch (error) {
    if (signal?.aborted) throw abortError(guard);
    const isOurs = error instanceof ToolLoopError && error.code === "context_overflow";
    throw isOurs ? error : callbackFailure(name, error);
  }
}

/** In a graph, a function of the user's may call interrupt(). That is no failure, and must get through. */
export const pauseOr = (error: unknown) =>
  error instanceof ToolLoopError && isPause(error.cause) && error.code === "callback_failed" ? error.cause : error;
