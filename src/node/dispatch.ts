import type { Transform } from "node:stream";
import { setImmediate as nextTurn } from "node:timers/promises";
import { createBrotliDecompress, createUnzip } from "node:zlib";
import type { Dispatcher } from "undici";
import type { Send } from "../protocol/network.js";

// The caller's deadline bounds an attempt; undici's five minutes would cut off a queued request.
const PATIENT = { headersTimeout: 0, bodyTimeout: 0 };
const LINGER_MS = 1000;

const DECOMPRESSORS = new Map<string | undefined, () => Transform>([
  ["gzip", createUnzip],
  ["x-gzip", createUnzip],
  ["deflate", createUnzip],
  ["br", createBrotliDecompress],
]);

/** dispatch() hands over bytes with no stream in between, which matters at one packet a token. */
export const dispatchThrough =
  (dispatcher: Dispatcher): Send =>
  async (url, { body, headers, signal }, receiver) => {
    // When hundreds of connections open in one turn, V8 takes Node's tick objects for long-lived.
    // The garbage of every later packet then piles up in the old generation.
    await nextTurn();
    signal.throwIfAborted();
    return new Promise((resolve, reject) => {
      let abort: ((reason: Error) => void) | undefined;
      let decompressor: Transform | undefined;
      let linger: NodeJS.Timeout | undefined;
      const fail = (error: Error) => {
        clearTimeout(linger);
        reject(error);
        decompressor?.destroy();
        abort?.(error);
      };
      const finish = () => (clearTimeout(linger), resolve());
      const receive = (bytes: Uint8Array) => {
        try {
          if (linger || !receiver.receive(bytes)) return;
          // Let the response end by itself, so that its connection can be used again.
          linger = setTimeout(() => fail(new Error("Left open")), LINGER_MS);
          resolve();
        } catch (error) {
          fail(error as Error);
        }
      };
      signal.addEventListener("abort", () => fail(signal.reason));
      dispatcher.dispatch(
        { origin: url.origin, path: url.pathname + url.search, method: "POST", headers, body, ...PATIENT },
        // The names that the undici inside every supported Node knows.
        {
          onConnect(stop) {
            abort = stop;
            if (signal.aborted) stop(signal.reason);
          },
          onHeaders(status, raw) {
            decompressor = DECOMPRESSORS.get(findHeader(raw, "content-encoding")?.toLowerCase())?.();
            decompressor?.on("data", receive).on("end", finish).on("error", fail);
            receiver.start(status, findHeader(raw, "retry-after"));
            return true;
          },
          onData(bytes) {
            if (decompressor) decompressor.write(bytes);
            else receive(bytes);
            return true;
          },
          onComplete: () => (decompressor ? decompressor.end() : finish()),
          onError: fail,
        },
      );
    });
  };

/** `raw` holds names and values in turn. */
function findHeader(raw: Buffer[], name: string): string | undefined {
  const at = raw.findIndex(
    (each, i) => i % 2 === 0 && each.length === name.length && String(each).toLowerCase() === name,
  );
  return at < 0 ? undefined : String(raw[at + 1]);
}
