import { listen, openRecording } from "#platform/server";
import { findBadShape } from "../../deepseek/api-types.js";
import { DEFAULT_MODEL, NO_KEY } from "../../deepseek/connection.js";
import type { Dialect } from "../../deepseek/models.js";
import { MAX_BODY_BYTES, findRefusal } from "../../deepseek/rules.js";
import { invalidOptions, reasonOf } from "../../errors.js";
import { onAbort, unlessAborted } from "../../support/abort.js";
import { isRecord, tryParse } from "../../support/json.js";
import type { RecordingOptions } from "../recordings/open.js";
import { practiceModel } from "./practice.js";
import { respond } from "./respond.js";
import { type FakeRequest, type Handler, type Responder, type Source, type Step, checkStep, refuse } from "./script.js";

/** Give at most one of `script`, `recording`, `record` and `replay`. With none, the practice model answers. */
export interface FakeOptions extends RecordingOptions {
  /** One step for each request, in order; or one function for all of them. */
  script?: readonly (Step | Responder)[] | Responder;
  /** The model names to accept. Default: DeepSeek's. */
  models?: readonly string[];
  /** Open no port: `settings` then holds `fetch`. Always so where there are no sockets, as in a browser. */
  inProcess?: boolean;
}

export interface FakeDeepSeek {
  url: string;
  /** The fields that point ChatDeepSeek or SafeChatDeepSeek at this server. */
  settings: {
    model: string;
    apiKey: string;
    dialect?: Dialect;
    configuration: { baseURL: string; fetch?: typeof fetch };
  };
  /** The server as a function. It takes a Request, or the arguments of fetch. */
  fetch: typeof fetch;
  /** The body of every request that arrived, refused or not. */
  requests: FakeRequest[];
  /** Throws if a request was refused, or if part of the script or recording was not used. */
  assertDone(): void;
  close(): Promise<void>;
}

// No name under .invalid resolves, so a client that loses the fetch function reaches nobody.
const IN_PROCESS_URL = "http://fake-deepseek.invalid";

export function scripted(script: FakeOptions["script"]): Source {
  if (script === undefined || typeof script === "function") return { answer: script ?? practiceModel };
  const unused = [...script];
  const answer: Responder = (request, signal) => {
    const step = unused.shift();
    if (step === undefined) throw new Error("The script has no more steps: all are used.");
    return typeof step === "function" ? step(request, signal) : step;
  };
  return { answer, unused };
}

/** A server that keeps DeepSeek's rules, on loopback or in the process. It does not hold the process open. */
export async function startFakeDeepSeek(options: FakeOptions = {}): Promise<FakeDeepSeek> {
  if (!isRecord(options as unknown)) {
    throw invalidOptions("startFakeDeepSeek takes an object, such as { script }, or nothing.");
  }
  const { script, models, inProcess, ...others } = options;
  const recording = await openRecording(Object.fromEntries(Object.entries(others).filter(([, v]) => v !== undefined)));
  if (recording && script !== undefined) {
    throw invalidOptions("Give only one of script, recording, record and replay.");
  }
  const { answer, unused = [], save }: Source = recording ?? scripted(script);
  const requests: FakeRequest[] = [];
  const refusals: string[] = [];

  const handle: Handler = async (incoming) => {
    const { method, url, signal } = incoming;
    try {
      const body = await incoming.text();
      const request = tryParse(body) as FakeRequest;
      if (method !== "POST" || !isRecord(request) || !/\/chat\/completions(\?|$)/.test(url)) {
        throw new Error("Only a POST of JSON to /chat/completions is served here.");
      }
      requests.push(request);
      // A recording has been judged by a real server, whose rules and models may be others.
      const isTooLarge = body.length > MAX_BODY_BYTES && "The request's body is over 48 MiB.";
      const refusal = recording
        ? findBadShape(request)
        : isTooLarge || findRefusal(request, models, url.includes("/beta/"));
      if (refusal) throw new Error(refusal);
      return respond(request, checkStep(await unlessAborted(answer(request, signal), signal)), signal);
    } catch (error) {
      signal.throwIfAborted();
      refusals.push(reasonOf(error));
      return respond({} as FakeRequest, refuse(reasonOf(error)), signal);
    }
  };

  const closed = new AbortController();
  const fetch = asFetch(handle, closed.signal);
  const socket = inProcess ? undefined : await listen?.(handle);
  const url = socket?.url ?? IN_PROCESS_URL;
  const configuration = socket ? { baseURL: url } : { baseURL: url, fetch };
  return {
    url,
    settings: { model: models?.[0] ?? DEFAULT_MODEL, apiKey: NO_KEY, configuration },
    fetch,
    requests,
    assertDone() {
      if (refusals.length > 0) throw new Error(`The fake server refused a request: ${refusals[0]}`);
      if (unused.length > 0) throw new Error(`${unused.length} of the fake server's replies were not asked for.`);
    },
    async close() {
      closed.abort(new TypeError("The fake server is closed."));
      socket?.close();
      await save?.();
    },
  };
}

/** As over a socket, a request ends when its client aborts or the server closes. */
const asFetch =
  (handle: Handler, closed: AbortSignal): typeof fetch =>
  async (input, init) => {
    closed.throwIfAborted();
    const request = new Request(input, { ...init, signal: null });
    const ended = new AbortController();
    for (const signal of [closed, init?.signal ?? (input as Request).signal]) {
      onAbort(signal, () => ended.abort(signal.reason));
    }
    ended.signal.throwIfAborted();
    return handle({ method: request.method, url: request.url, signal: ended.signal, text: () => request.text() });
  };
