export interface Outgoing {
  body: string | Uint8Array;
  /** Lower-case names. */
  headers: Record<string, string>;
  signal: AbortSignal;
}

export interface Receiver {
  start(status: number, retryAfter: string | undefined): void;
  /** Returns true once it has the whole reply. */
  receive(bytes: Uint8Array): boolean;
}

/** Posts a request, and resolves when the receiver has had the response. */
export type Send = (url: URL, request: Outgoing, receiver: Receiver) => Promise<void>;

/** What differs between runtimes. `#platform/network` is node/network.ts or web.ts. */
export interface Network {
  headers: Record<string, string>;
  /** A function that turns the packets of one response into text. */
  createDecoder(): (bytes: Uint8Array) => string;
  /** A faster way to send than the global fetch, or else options for fetch. */
  route(url: URL): Promise<{ send?: Send; init?: object }>;
}
