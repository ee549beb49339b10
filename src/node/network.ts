import { StringDecoder } from "node:string_decoder";
import type { Dispatcher } from "undici";
import { ToolLoopError, reasonOf } from "../errors.js";
import type { Network } from "../protocol/network.js";
import { dispatchThrough } from "./dispatch.js";

// Where every copy of undici, Node's included, keeps the dispatcher that fetch uses.
const GLOBAL_DISPATCHER = Symbol.for("undici.globalDispatcher.1");
const globals = globalThis as { [GLOBAL_DISPATCHER]?: Dispatcher | undefined };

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
    const dispatcher = globals[GLOBAL_DISPATCHER] ?? (globalThis.Headers && globals[GLOBAL_DISPATCHER]);
    // Named in the request, since fetch cannot see a dispatcher that was set inside Jest's sandbox.
    if (dispatcher && dispatcher.constructor.name !== "Agent") return { init: { dispatcher } };
    const proxy = needsProxy(url) ? await (proxyAgent ??= loadProxyAgent()) : undefined;
    if (dispatcher && isNodeFetch()) return { send: dispatchThrough(proxy ?? dispatcher) };
    return proxy ? { init: { dispatcher: proxy } } : {};
  },
};

const PROXY_VARIABLES = ["https_proxy", "HTTPS_PROXY", "http_proxy", "HTTP_PROXY"];
// A proxy cannot reach this machine's loopback, where the fake server and Ollama listen.
const needsProxy = ({ hostname }: URL) =>
  !/^(localhost|127(\.\d+){3}|\[::1\])$/.test(hostname) && PROXY_VARIABLES.some((name) => process.env[name]);

let proxyAgent: Promise<Dispatcher> | undefined;

async function loadProxyAgent(): Promise<Dispatcher> {
  // Hidden from bundlers: the package is large, and its require() calls crash an ESM bundle.
  const name = ["undici"].join();
  const before = globals[GLOBAL_DISPATCHER];
  try {
    const undici: typeof import("undici") = await import(/* webpackIgnore: true */ /* @vite-ignore */ name);
    return new undici.EnvHttpProxyAgent();
  } catch (error) {
    throw new ToolLoopError(
      "invalid_options",
      `The proxy in HTTPS_PROXY or HTTP_PROXY cannot be used (${reasonOf(error)}). Check it. A bundle needs the undici package installed beside it.`,
    );
  } finally {
    // Loading the package replaces the app's dispatcher.
    if (before) globals[GLOBAL_DISPATCHER] = before;
  }
}
