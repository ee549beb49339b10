import { setImmediate as nextTurn } from "node:timers/promises";
import { Agent, type Dispatcher, EnvHttpProxyAgent } from "undici";
import { type Connection, NO_KEY } from "./connection.js";

export interface Post extends Connection {
  body: Uint8Array;
  signal: AbortSignal;
  /** Lower-case names. */
  headers?: Record<string, string> | undefined;
  query?: Record<string, string | undefined> | undefined;
  fetch?: ((url: string, init: RequestInit) => Promise<Response>) | undefined;
}

export interface Receiver {
  start(status: number, retryAfter: string | undefined): void;
  /** Returns true once it has the whole reply. */
  receive(bytes: Uint8Array): boolean;
}

// The caller's deadline bounds an attempt; undici's five minutes would cut off a queued request.
const PATIENT = { headersTimeout: 0, bodyTimeout: 0 };
const LINGER_MS = 1000;
let direct: Dispatcher | undefined;
let proxied: Dispatcher | undefined;

function dispatcherFor({ hostname }: URL): Dispatcher {
  // A proxy cannot reach this machine's loopback, where the fake server and Ollama listen.
  return /^(localhost|127(\.\d+){3}|\[::1\])$/.test(hostname)
    ? (direct ??= new Agent(PATIENT))
    : (proxied ??= new EnvHttpProxyAgent(PATIENT));
}

/** Posts to /chat/completions. Redirects are not followed, so the key reaches one host only. */
export function postCompletion(post: Post, receiver: Receiver): Promise<void> {
  const url = new URL(post.baseURL);
  url.pathname = url.pathname.replace(/(\/chat\/completions)?\/*$/, "/chat/completions");
  for (const [name, value] of Object.entries(post.query ?? {})) {
    if (value !== undefined) url.searchParams.set(name, value);
  }
  const headers = {
    "content-type": "application/json",
    "user-agent": "deepseek-tool-loop",
    ...(post.apiKey !== NO_KEY && { authorization: `Bearer ${post.apiKey}` }),
    ...post.headers,
  };
  return (post.fetch ? viaFetch : viaUndici)(url, { ...post, headers }, receiver);
}

// dispatch() hands over bytes with no stream in between, which matters at one packet a token.
async function viaUndici(url: URL, { body, headers, signal }: Post, receiver: Receiver): Promise<void> {
  // When hundreds of connections open in one turn, V8 takes Node's tick objects for long-lived.
  // The garbage of every later packet then piles up in the old generation.
  await nextTurn();
  signal.throwIfAborted();
  return new Promise((resolve, reject) => {
    let request: Dispatcher.DispatchController | undefined;
    let linger: NodeJS.Timeout | undefined;
    signal.addEventListener("abort", () => request?.abort(signal.reason));
    dispatcherFor(url).dispatch(
      { origin: url.origin, path: url.pathname + url.search, method: "POST", headers, body },
      {
        onRequestStart(controller) {
          request = controller;
          if (signal.aborted) controller.abort(signal.reason);
        },
        onResponseStart(_, status, received) {
          receiver.start(status, received["retry-after"]?.toString());
        },
        onResponseData(controller, bytes) {
          try {
            if (linger || !receiver.receive(bytes)) return;
            // Let the response end by itself, so that its connection can be used again.
            linger = setTimeout(() => controller.abort(new Error("Left open")), LINGER_MS);
            resolve();
          } catch (error) {
            controller.abort(error as Error);
          }
        },
        onResponseEnd() {
          clearTimeout(linger);
          resolve();
        },
        onResponseError(_, error) {
          clearTimeout(linger);
          reject(error);
        },
      },
    );
  });
}

async function viaFetch(url: URL, post: Post, receiver: Receiver): Promise<void> {
  const { headers, signal, fetch } = post;
  // As a string, which is what a fetch written for the OpenAI client expects.
  const body = new TextDecoder().decode(post.body);
  const response = await fetch!(url.href, { method: "POST", redirect: "manual", headers, body, signal });
  receiver.start(response.status, response.headers.get("retry-after") ?? undefined);
  for await (const bytes of response.body ?? []) {
    if (signal.aborted || receiver.receive(bytes)) break;
  }
}
