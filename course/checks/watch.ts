type Invoke = (input: unknown, config?: unknown) => Promise<unknown>;

/** A model or a tool that passes each `invoke` through `around`. So does a model that is bound from it. */
export function watchInvoke<T extends object>(
  watched: T,
  around: (input: unknown, invoke: () => Promise<unknown>) => Promise<unknown>,
): T {
  const { invoke, bindTools } = watched as { invoke: Invoke; bindTools?: (...args: unknown[]) => object };
  return Object.assign(Object.create(watched) as T, {
    invoke(input: unknown, config: unknown) {
      const running = around(input, () => invoke.call(watched, input, config));
      // The learner may have left out an await, which must not end the process.
      void Promise.prototype.then.call(running, undefined, () => {});
      return running;
    },
    ...(bindTools && { bindTools: (...args: unknown[]) => watchInvoke(bindTools.apply(watched, args), around) }),
  });
}

/** A promise that knows whether anything has waited for it. `await` calls `then` only on a subclass. */
export class WatchedPromise extends Promise<unknown> {
  isAwaited = false;

  // oxlint-disable-next-line unicorn/no-thenable -- It is a promise.
  override then<A = unknown, B = never>(
    onValue?: ((value: unknown) => A | PromiseLike<A>) | null,
    onError?: ((error: unknown) => B | PromiseLike<B>) | null,
  ): Promise<A | B> {
    this.isAwaited = true;
    return super.then(onValue, onError);
  }
}
