import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, rename, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import { type Connection, hideKey } from "../protocol/connection.js";
import { ToolLoopError, reasonOf } from "../errors.js";
import { readText } from "../node/files.js";
import { postCompletion } from "../protocol/transport.js";
import {
  type Fields,
  asArray,
  asRecord,
  asString,
  excerpt,
  firstJsonDifference,
  isRecord,
  tryParse,
} from "../support/json.js";
import { type FakeRequest, type Responder, type ScriptedError, type ScriptedReply } from "./script.js";

const FORMAT = "deepseek-tool-loop recording";
const VERSION = 1;

export interface Exchange {
  request: Fields;
  reply: ScriptedReply | ScriptedError;
}

/** A request without the fields that only say how the reply travels. */
function essenceOf({ stream: _stream, stream_options: _options, ...essence }: Fields): Fields {
  return essence;
}

/** Passes each request on to a real server, and adds it and its reply to `exchanges`. */
export function recordFrom(upstream: Connection, exchanges: Exchange[]): Responder {
  return async (received, signal) => {
    const request = essenceOf(received);
    const reply = await fetchReply(upstream, request, signal).catch((error: unknown) => ({
      status: 502,
      error: hideKey(`${new URL(upstream.baseURL).origin} cannot be reached (${reasonOf(error)})`, upstream.apiKey),
    }));
    exchanges.push({ request, reply });
    return reply;
  };
}

async function fetchReply(upstream: Connection, request: Fields, signal: AbortSignal): Promise<Exchange["reply"]> {
  const chunks: Uint8Array[] = [];
  let status = 0;
  let headers: Record<string, string> | undefined;
  await postCompletion(
    { ...upstream, signal, body: Buffer.from(JSON.stringify(request)) },
    {
      start(code, retryAfter) {
        status = code;
        if (retryAfter) headers = { "retry-after": retryAfter };
      },
      receive(bytes) {
        chunks.push(bytes);
        return false;
      },
    },
  );
  const body = hideKey(Buffer.concat(chunks).toString(), upstream.apiKey);
  const { choices, usage, error } = asRecord(tryParse(body));
  const { message, finish_reason: finishReason } = asRecord(asArray(choices)[0]);
  if (status !== 200 || !isRecord(message)) {
    return { status, error: asString(asRecord(error).message) || excerpt(body.trim(), 2000), headers };
  }
  return {
    reasoning: asString(message.reasoning_content ?? message.reasoning) || undefined,
    text: asString(message.content) || undefined,
    calls: (message.tool_calls as Fields[] | null | undefined)?.map((call) => {
      const { name, arguments: args } = asRecord(call.function);
      return { id: asString(call.id), name: asString(name), args: args as string | Fields };
    }),
    finishReason: asString(finishReason),
    usage: isRecord(usage) ? usage : undefined,
  };
}

/** A conversation that did not reach its answer goes beside an earlier file, never over it. */
export async function saveRecording(file: string, exchanges: Exchange[], upstream: Connection): Promise<void> {
  const last = exchanges.at(-1)?.reply;
  if (!last) return;
  const answered = !("error" in last) && last.finishReason === "stop" && !!last.text && !last.calls?.length;
  const json = JSON.stringify({ format: FORMAT, version: VERSION, exchanges }, null, 2);
  const temporary = `${file}.${randomUUID()}.tmp`;
  await mkdir(dirname(file), { recursive: true });
  await writeFile(temporary, `${hideKey(json, upstream.apiKey)}\n`, { flush: true });
  await rename(temporary, answered || !existsSync(file) ? file : `${file}.partial`);
}

export async function loadRecording(file: string): Promise<Exchange[]> {
  const { format, version, exchanges } = asRecord(tryParse(await readText(file)));
  const invalid = (why: string) => new ToolLoopError("invalid_file", `Cannot replay ${file}: ${why}`);
  if (format !== FORMAT) throw invalid("it is not valid JSON, or not a recording. Record it again.");
  if (version !== VERSION)
    throw invalid(`it has version ${JSON.stringify(version)}, and this release reads ${VERSION}. Upgrade.`);
  const isExchange = (each: unknown) => isRecord(asRecord(each).request) && isRecord(asRecord(each).reply);
  if (!Array.isArray(exchanges) || !exchanges.every(isExchange))
    throw invalid("an exchange lacks its request or its reply.");
  return exchanges as Exchange[];
}

/** Answers a request only if all of it matches an exchange in `unused`, which it then removes. */
export function replayFrom(unused: Exchange[]): (request: FakeRequest) => Exchange["reply"] {
  return (received) => {
    const request = essenceOf(received);
    const index = unused.findIndex((exchange) => !firstJsonDifference(exchange.request, request));
    if (index >= 0) return unused.splice(index, 1)[0]!.reply;
    if (!unused[0]) throw new Error("The recording has no more replies. Record it again.");
    const { path, left, right } = firstJsonDifference(unused[0].request, request)!;
    // Start near the first differing character, so that a long result shows its change.
    let same = 0;
    while (left[same] === right[same] && same < left.length) same++;
    const show = (text: string) => (same > 80 ? `…${excerpt(text.slice(same - 40))}` : excerpt(text));
    throw new Error(
      `The request differs from the recording at ${path}:\n- recorded: ${show(left)}\n+ received: ${show(right)}`,
    );
  };
}
