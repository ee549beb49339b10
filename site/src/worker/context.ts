import { AsyncLocalStorageProviderSingleton } from "@langchain/core/singletons";

/**
 * LangGraph's `interrupt()` finds its run through an AsyncLocalStorage, which browsers lack.
 * This one gives the newest context that has not ended, which is right while one graph runs at a time.
 */
export function provideAsyncContext(): void {
  const open = new Set<{ store: unknown }>();
  AsyncLocalStorageProviderSingleton.initializeGlobalInstance({
    getStore: () => [...open].at(-1)?.store,
    enterWith: (store: unknown) => void open.add({ store }),
    run<T>(store: unknown, callback: () => T): T {
      const entry = { store };
      const close = () => open.delete(entry);
      open.add(entry);
      let result: T | undefined;
      try {
        return (result = callback());
      } finally {
        // Callbacks run in the background with no context, which must not hide that of the running node.
        if (store !== undefined && result instanceof Promise) result.then(close, close);
        else close();
      }
    },
  });
}
