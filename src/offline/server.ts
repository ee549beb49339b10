import { once } from "node:events";
import { type IncomingMessage, createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import { type Connection, DEFAULT_MODEL, NO_KEY, resolveConnection } from "../protocol/connection.js";
import { ToolLoopError, reasonOf } from "../errors.js";
import { isRecord, tryParse } from "../support/json.js";
import { practiceModel } from "./practice.js";
import { type Exchange, loadRecording, recordFrom, replayFrom, saveRecording } from "./recording.js";
import { respond } from "./respond.js";
import { DEEPSEEK_MODELS, findRefusal } from "../protocol/rules.js";
import { type FakeRequest, type Responder, type Step, checkStep, refuse } from "./script.js";

/** Give at most one of `script`, `record` and `replay`. With none, the practice model answers. */
export interface FakeOptions {
  /** One step for each request, in order; or one function for all of them. */
  script?: readonly (Step | Responder)[] | Responder;
  /** Pass requests on to a real server, and write them to this file on `close()`. */
  record?: string;
  /** The real server. Default: DEEPSEEK_BASE_URL and DEEPSEEK_API_KEY. */
  upstream?: Partial<Connection>;
  /** Answer from this recording. */
  replay?: string;
  /** The model names to accept. Default: DeepSeek's. */
  models?: readonly string[];
}

export interface FakeDeepSeek {
  url: string;
  /** The fields that point ChatDeepSeek or SafeChatDeepSeek at this server. */
  settings: { model: string; apiKey: string; configuration: { baseURL: string } };
  /** The body of every request that arrived, refused or not. */
  requests: FakeRequest[];
  /** Throws if a request was refused, or if part of the script or recording was not used. */
  assertDone(): void;
  close(): Promise<void>;
}

interface Source {
  answer: Responder;
  unused?: unknown[];
  save?: () => Promise<void>;
}

async function chooseSource({ script, record, replay, upstream = {} }: FakeOptions): Promise<Source> {
  if ([script, record, replay].filter((each) => each !== undefined).length > 1) {
    throw new ToolLoopError("invalid_options", "Give only one of script, record and replay.");
  }
  if (record !== undefined) {
    const connection = resolveConnection(upstream);
    const exchanges: Exchange[] = [];
    return { answer: recordFrom(connection, exchanges), save: () => saveRecording(record, exchanges, connection) };
  }
  if (replay !== undefined) {
    const unused = await loadRecording(replay);
    return { answer: replayFrom(unused), unused };
  }
  if (script === undefined || typeof script === "function") return { answer: script ?? practiceModel };
  const unused = [...script];
  const answer: Responder = (request, signal) => {
    const step = unused.shift();
    if (step === undefined) throw new Error("The script has no more steps: all are used.");
    return typeof step === "function" ? step(request, signal) : step;
  };
  return { answer, unused };
}

/** A real HTTP server on loopback that keeps DeepSeek's rules. It does not hold the process open. */
export async function startFakeDeepSeek(options: FakeOptions = {}): Promise<FakeDeepSeek> {
  const { answer, unused = [], save } = await chooseSource(options);
  const { models = DEEPSEEK_MODELS } = options;
  // A recording has been judged by a real server, whose rules and models may be others.
  const keepsRules = options.record === undefined && options.replay === undefined;
  const requests: FakeRequest[] = [];
  const refusals: string[] = [];

  async function read(incoming: IncomingMessage): Promise<FakeRequest> {
    const body = tryParse((await buffer(incoming)).toString());
    if (!isRecord(body) || !/\/chat\/completions(\?|$)/.test(incoming.url!)) {
      throw new Error("Only a POST of JSON to /chat/completions is served here.");
    }
    return body as FakeRequest;
  }

  const server = createServer((incoming, response) => {
    const closed = new AbortController();
    response.on("close", () => response.writableFinished || closed.abort());
    const serve = async () => {
      const request = await read(incoming);
      requests.push(request);
      const refusal = keepsRules && findRefusal(request, models);
      if (refusal) throw new Error(refusal);
      await respond(response, request, checkStep(await answer(request, closed.signal)), closed.signal);
    };
    serve().catch((error: unknown) => {
      if (closed.signal.aborted || response.headersSent) return void response.destroy();
      refusals.push(reasonOf(error));
      return respond(response, {} as FakeRequest, refuse(reasonOf(error)), closed.signal);
    });
  });
  server.on("connection", (socket) => socket.unref());
  await once(server.listen({ port: 0, host: "127.0.0.1", backlog: 4096 }).unref(), "listening");
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;

  return {
    url,
    settings: { model: models[0] ?? DEFAULT_MODEL, apiKey: NO_KEY, configuration: { baseURL: url } },
    requests,
    assertDone() {
      if (refusals.length > 0) throw new Error(`The fake server refused a request: ${refusals[0]}`);
      if (unused.length > 0) throw new Error(`${unused.length} of the fake server's replies were not asked for.`);
    },
    async close() {
      server.close();
      server.closeAllConnections();
      await save?.();
    },
  };
}
