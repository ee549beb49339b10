import type { Transform } from "node:stream";
import { StringDecoder } from "node:string_decoder";
import { setImmediate as nextTurn } from "node:timers/promises";
import { createBrotliDecompress, createUnzip } from "node:zlib";
import type { Dispatcher } from "undici";
import { invalidOptions, reasonOf } from "../../errors.js";
import type { Network, Send } from "../types.js";

// Where undici keeps the dispatcher that fetch uses. Version 8, which Node 26 has, takes another kind of handler.
// It keeps its dispatcher under the second symbol, and an adapter for older handlers under the first.
const OLDER = Symbol.for("undici.globalDispatcher.1");
const NEWER = Symbol.for("undici.globalDispatcher.2");
const globals = globalThis as { [OLDER]?: Dispatcher | undefined; [NEWER]?: Dispatcher | undefined };

// Bun and Deno claim the "node" condition too. Their fetch reads the proxy variables itself.
const isNode = !("Bun" in globalThis || "Deno" in globalThis);

// Comparing with a saved fetch would miss a mock that was installed before this file was loaded.
const isNodeFetch = () =>
  typeof fetch === "function" && Function.prototype.toString.call(fetch).includes("internal/deps/undici");

export const network: Network = {
  headers: { "user-agent": "deepseek-tool-loop" },

  // Several times faster than TextDecoder on small packets.
  createDecoder() {
    const decoder = new StringDecoder();
    return (bytes) => decoder.write(bytes);
  },

  /** The one choice between the tuned path and fetch. Whatever is not Node's own gets fetch. */
  async route(url) {
    if (!isNode) return {};
    // Node makes its dispatcher when one of the fetch classes is first used.
    const older = globals[OLDER] ?? (globalThis.Headers && globals[OLDER]);
    const own = older?.constructor.name === "Dispatcher1Wrapper" ? globals[NEWER] : older;
    const isPlain = !own || own.constructor.name === "Agent";
    const proxy = isPlain && needsProxy(url) ? await (proxyAgent ??= loadProxyAgent()) : undefined;
    if (older && isPlain && isNodeFetch()) return { send: dispatchThrough(proxy ?? older) };
    // Named in the request, since fetch cannot see a dispatcher that was set inside Jest's sandbox.
    return (proxy ?? own) ? { init: { dispatcher: withoutTimeouts(proxy ?? older!, proxy ?? own!) } } : {};
  },
};

/** A dispatcher for any version of fetch, under which only our own `timeout` bounds a request. */
const withoutTimeouts = (forOlder: Dispatcher, forNewer: Dispatcher) => ({
  // For a MockAgent, fetch passes the body on as it was given.
  isMockActive: (forNewer as { isMockActive?: boolean }).isMockActive,
  dispatch: (options: Dispatcher.DispatchOptions, handler: Dispatcher.DispatchHandler) =>
    (handler.onRequestStart ? forNewer : forOlder).dispatch({ ...options, ...NO_TIMEOUTS }, handler),
});

const PROXY_VARIABLES = ["https_proxy", "HTTPS_PROXY", "http_proxy", "HTTP_PROXY"];
// A proxy cannot reach this machine's loopback, where the fake server and Ollama listen.
const needsProxy = ({ hostname }: URL) =>
  !/^(localhost|127(\.\d+){3}|\[::1\])$/.test(hostname) && PROXY_VARIABLES.some((name) => process.env[name]);

let proxyAgent: Promise<Dispatcher> | undefined;

async function loadProxyAgent(): Promise<Dispatcher> {
  // Hidden from bundlers: the package is large, and its require() calls crash an ESM bundle.
  const name = ["undici"].join();
  const before = [OLDER, NEWER].map((key) => [key, Reflect.get(globals, key)] as const);
  try {
    const undici: typeof import("undici") = await import(/* webpackIgnore: true */ /* @vite-ignore */ name);
    return new undici.EnvHttpProxyAgent();
  } catch (error) {
    throw invalidOptions(
      `The proxy in HTTPS_PROXY or HTTP_PROXY cannot be used (${reasonOf(error)}). Check it. A bundle needs the undici package installed beside it.`,
    );
  } finally {
    // Loading the package replaces the app's dispatcher.
    for (const [key, dispatcher] of before) if (dispatcher) Reflect.set(globals, key, dispatcher);
  }
}

// The caller's deadline bounds an attempt; undici's five minutes would cut off a queued request.
const NO_TIMEOUTS = { headersTimeout: 0, bodyTimeout: 0 };
const LINGER_MS = 1000;

const DECOMPRESSORS = new Map<string | undefined, () => Transform>([
  ["gzip", createUnzip],
  ["x-gzip", createUnzip],
  ["deflate", createUnzip],
  ["br", createBrotliDecompress],
]);

/** dispatch() hands over bytes with no stream in between, which matters at one packet a token. */
const dispatchThrough =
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
        { origin: url.origin, path: url.pathname + url.search, method: "POST", headers, body, ...NO_TIMEOUTS },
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
