import type { Responder } from "./script.js";

/** Where the fake server gets its replies: a script, the practice model or a recording. */
export interface Source {
  answer: Responder;
  /** The replies that have not been asked for yet. */
  unused?: unknown[];
  /** Called by the server's `close()`. `refusals` holds the reason for each request that it refused. */
  save?: (outcome: { refusals: readonly string[] }) => Promise<void>;
}

/** The fake server itself. It takes a Request, of which it reads only these members. */
export type Handler = (request: Pick<Request, "method" | "url" | "signal" | "text">) => Promise<Response>;

export type Listen = (handle: Handler) => Promise<{ url: string; close(): void }>;
