// Jupyter interrupts a cell with SIGINT, of which Deno's kernel would die. We end the cell's requests instead.
declare const Deno: { addSignalListener(signal: string, listener: () => void): void } | undefined;

if (typeof Deno !== "undefined") {
  const { fetch } = globalThis;
  let interrupt = new AbortController();
  Deno.addSignalListener("SIGINT", () => {
    interrupt.abort();
    interrupt = new AbortController();
  });
  globalThis.fetch = (input, init) => {
    const signals = [interrupt.signal, init?.signal ?? (input as Request).signal].filter(Boolean);
    return fetch(input, { ...init, signal: AbortSignal.any(signals) });
  };
}
