import { isThinking } from "../../deepseek/api-types.js";
import { sleep } from "../../support/abort.js";
import type { CheckedStep, FakeRequest, ScriptedReply } from "./script.js";

const KEEP_ALIVE_MS = 20;

/** One step, as DeepSeek would send it. `closed` aborts when the client has gone. */
export function respond(request: FakeRequest, step: CheckedStep, closed: AbortSignal): Response {
  const streaming = request.stream === true;
  const reply = (body: string | ReadableStream, status = 200, headers = {}, asStream = streaming) => {
    const all = new Headers(headers);
    if (!all.has("content-type")) all.set("content-type", asStream ? "text/event-stream" : "application/json");
    return new Response([204, 205, 304].includes(status) ? null : body, { status, headers: all });
  };

  if (typeof step === "string") step = { text: step };
  if ("error" in step) {
    const type = step.status === 401 ? "authentication_error" : "invalid_request_error";
    const error = { message: step.error, type, param: null, code: "invalid_request_error" };
    return reply(JSON.stringify({ error }), step.status, step.headers, false);
  }
  if ("body" in step) return reply(paced([step.body].flat(), 0, closed), step.status, step.headers);
  if ("hang" in step) return reply(paced(forever(streaming ? ": keep-alive\n\n" : "\n"), KEEP_ALIVE_MS, closed));

  const pieces = streaming ? toEvents(step, request) : [toCompletion(step, request)];
  if (step.disconnect) {
    return reply(paced(thenBreak(streaming ? pieces.slice(0, -2).join("") : pieces[0]!.slice(0, -10)), 0, closed));
  }
  return reply(step.pace === undefined ? pieces.join("") : paced(pieces, step.pace, closed));
}

function* forever(piece: string): Generator<string> {
  for (;;) yield piece;
}

function* thenBreak(piece: string): Generator<string> {
  yield piece;
  throw new TypeError("The connection was dropped.");
}

/** A stream that waits `pause` milliseconds after each piece. */
function paced(pieces: Iterable<string | Uint8Array>, pause: number, closed: AbortSignal): ReadableStream<Uint8Array> {
  const rest = pieces[Symbol.iterator]();
  const encoder = new TextEncoder();
  let isFirst = true;
  const pull = async (controller: ReadableStreamDefaultController<Uint8Array>) => {
    if (!isFirst) await sleep(pause, closed);
    isFirst = false;
    const { done, value } = rest.next();
    if (done) controller.close();
    else controller.enqueue(typeof value === "string" ? encoder.encode(value) : value);
  };
  return new ReadableStream({ pull }, { highWaterMark: 0 });
}

function partsOf(reply: ScriptedReply, request: FakeRequest) {
  // The history's length keeps ids apart within a conversation, and the same from run to run.
  const position = request.messages.length;
  const calls = (reply.calls ?? []).map(({ id, name, args = {} }, index) => ({
    index,
    id: id ?? `call_${position}_${index}`,
    type: "function",
    function: { name, arguments: typeof args === "string" ? args : JSON.stringify(args) },
  }));
  return {
    head: { id: `completion-${position}`, created: 0, model: request.model },
    calls,
    served: { server_tool_calls: reply.serverToolCalls, annotations: reply.annotations, ...reply.fields },
    text: reply.text ?? "",
    reasoning: reply.reasoning ?? (isThinking(request) ? "" : undefined),
    finishReason: reply.finishReason ?? (calls.length > 0 ? "tool_calls" : "stop"),
  };
}

const logprobsOf = ({ logprobs }: ScriptedReply) => (Array.isArray(logprobs) ? { content: logprobs } : logprobs);

function toCompletion(reply: ScriptedReply, request: FakeRequest): string {
  const { head, calls, served, text, reasoning, finishReason } = partsOf(reply, request);
  const message = { role: "assistant", content: text, reasoning_content: reasoning, tool_calls: calls[0] && calls };
  const choices = [
    { index: 0, message: { ...message, ...served }, logprobs: logprobsOf(reply), finish_reason: finishReason },
  ];
  return JSON.stringify({ ...head, object: "chat.completion", choices, usage: reply.usage });
}

/** A few characters a token, and at most about a thousand tokens, so that tests stay quick. */
const tokensOf = (text: string) => text.match(new RegExp(`.{1,${4 + (text.length >> 10)}}`, "gsu")) ?? [];

function toEvents(reply: ScriptedReply, request: FakeRequest): string[] {
  const { head, calls, served, text, reasoning, finishReason } = partsOf(reply, request);
  const event = (delta: object, finish: string | null = null, usage: object | null = null) => {
    const choices = [
      { index: 0, delta, logprobs: finish === null ? undefined : logprobsOf(reply), finish_reason: finish },
    ];
    return `data: ${JSON.stringify({ ...head, object: "chat.completion.chunk", choices, usage })}\n\n`;
  };
  return [
    event({ role: "assistant", content: "" }),
    ...tokensOf(reasoning ?? "").map((token) => event({ content: null, reasoning_content: token })),
    ...tokensOf(text).map((token) => event({ content: token })),
    ...calls.flatMap((call) => [
      event({ tool_calls: [{ ...call, function: { ...call.function, arguments: "" } }] }),
      ...tokensOf(call.function.arguments).map((token) =>
        event({ tool_calls: [{ index: call.index, function: { arguments: token } }] }),
      ),
    ]),
    event({ content: "", ...served }, finishReason, reply.usage),
    "data: [DONE]\n\n",
  ];
}
