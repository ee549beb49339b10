import { network } from "#platform/network";
import type { Outgoing, Receiver } from "../platform/types.js";
import { type Connection, NO_KEY } from "./connection.js";
import type { Body } from "./request.js";

export type Fetch = (url: string, init: RequestInit) => Promise<Response>;

export interface Post extends Connection {
  body: Body;
  signal: AbortSignal;
  /** Lower-case names. A null removes one of ours. */
  headers?: Record<string, string | null> | undefined;
  query?: Record<string, string | undefined> | undefined;
  fetch?: Fetch | undefined;
}

/** Posts to /chat/completions. Redirects are not followed, so the key reaches one host only. */
export async function postCompletion(post: Post, receiver: Receiver): Promise<void> {
  const url = new URL(post.baseURL);
  url.pathname = url.pathname.replace(/(\/chat\/completions)?\/*$/, "/chat/completions");
  for (const [name, value] of Object.entries(post.query ?? {})) {
    if (value !== undefined) url.searchParams.set(name, value);
  }
  const headers: Outgoing["headers"] = { "content-type": "application/json", ...network.headers };
  if (post.apiKey !== NO_KEY) headers.authorization = `Bearer ${post.apiKey}`;
  for (const [name, value] of Object.entries(post.headers ?? {})) {
    if (value === null) delete headers[name];
    else headers[name] = value;
  }

  const { body, signal } = post;
  const { send, init } = post.fetch ? {} : await network.route(url);
  if (send) return send(url, { body: typeof body === "string" ? body : body.bytes(), headers, signal }, receiver);

  // As a string, which is what mocks, and a fetch written for the OpenAI client, expect.
  const text = typeof body === "string" ? body : body.text();
  const request = { method: "POST", redirect: "manual" as const, headers, body: text, signal, ...init };
  await readResponse(await (post.fetch ?? fetch)(url.href, request), receiver, signal);
}

async function readResponse(response: Response, receiver: Receiver, signal: AbortSignal): Promise<void> {
  // A browser hides the status of a redirect.
  const status = response.type === "opaqueredirect" ? 302 : response.status;
  receiver.start(status, response.headers.get("retry-after") ?? undefined);
  // Safari cannot iterate over a stream, and the body from node-fetch has no reader.
  for await (const bytes of response.body?.getReader ? packetsOf(response.body) : (response.body ?? [])) {
    if (signal.aborted || receiver.receive(bytes)) break;
  }
}

function packetsOf(body: ReadableStream<Uint8Array>): AsyncIterable<Uint8Array> {
  const reader = body.getReader();
  const packets = {
    next: () => reader.read() as Promise<IteratorResult<Uint8Array>>,
    // Not awaited: cancelling a body that a mock has cloned waits for the clone.
    return: () => (reader.cancel().catch(() => {}), Promise.resolve({ done: true as const, value: undefined })),
  };
  return { [Symbol.asyncIterator]: () => packets };
}
