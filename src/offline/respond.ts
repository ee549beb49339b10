import type { ServerResponse } from "node:http";
import { sleep } from "../support/abort.js";
import { isThinking } from "../protocol/request-body.js";
import type { FakeRequest, ScriptedReply, Step } from "./script.js";

const KEEP_ALIVE_MS = 20;

/** Writes one step to the wire as DeepSeek would. `closed` aborts when the client has gone. */
export async function respond(
  response: ServerResponse,
  request: FakeRequest,
  step: Step,
  closed: AbortSignal,
): Promise<void> {
  const streaming = request.stream === true;
  const start = (status = 200, headers = {}, asStream = streaming) =>
    response.writeHead(status, { "content-type": asStream ? "text/event-stream" : "application/json", ...headers });
  const write = async (pieces: (string | Uint8Array)[], pause: number | undefined) => {
    for (const piece of pieces) {
      response.write(piece);
      if (pause !== undefined) await sleep(pause, closed);
    }
  };

  if (typeof step === "string") step = { text: step };
  if ("error" in step) {
    const type = step.status === 401 ? "authentication_error" : "invalid_request_error";
    const error = { message: step.error, type, param: null, code: "invalid_request_error" };
    start(step.status, step.headers, false).write(JSON.stringify({ error }));
  } else if ("body" in step) {
    start(step.status, step.headers);
    await write([step.body].flat(), 0);
  } else if ("hang" in step) {
    start();
    for (;;) await write([streaming ? ": keep-alive\n\n" : "\n"], KEEP_ALIVE_MS);
  } else {
    start();
    const pieces = streaming ? toEvents(step, request) : [toCompletion(step, request)];
    if (step.disconnect) {
      const sent = streaming ? pieces.slice(0, -2) : [pieces[0]!.slice(0, -10)];
      response.write(sent.join(""), () => response.destroy());
      return;
    }
    await write(pieces, step.pace);
  }
  response.end();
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
    text: reply.text ?? "",
    reasoning: reply.reasoning ?? (isThinking(request) ? "" : undefined),
    finishReason: reply.finishReason ?? (calls.length > 0 ? "tool_calls" : "stop"),
  };
}

function toCompletion(reply: ScriptedReply, request: FakeRequest): string {
  const { head, calls, text, reasoning, finishReason } = partsOf(reply, request);
  const message = { role: "assistant", content: text, reasoning_content: reasoning, tool_calls: calls[0] && calls };
  const choices = [{ index: 0, message, finish_reason: finishReason }];
  return JSON.stringify({ ...head, object: "chat.completion", choices, usage: reply.usage });
}

/** A few characters a token, and at most about a thousand tokens, so that tests stay quick. */
const tokensOf = (text: string) => text.match(new RegExp(`.{1,${4 + (text.length >> 10)}}`, "gsu")) ?? [];

function toEvents(reply: ScriptedReply, request: FakeRequest): string[] {
  const { head, calls, text, reasoning, finishReason } = partsOf(reply, request);
  const event = (delta: object, finish: string | null = null, usage: object | null = null) => {
    const choices = [{ index: 0, delta, finish_reason: finish }];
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
    event({ content: "" }, finishReason, reply.usage),
    "data: [DONE]\n\n",
  ];
}
