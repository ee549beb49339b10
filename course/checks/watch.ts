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
      running.catch(() => {});
      return running;
    },
    ...(bindTools && { bindTools: (...args: unknown[]) => watchInvoke(bindTools.apply(watched, args), around) }),
  });
}
