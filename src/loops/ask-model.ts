import { BaseCallbackHandler } from "@langchain/core/callbacks/base";
import type { BaseMessage } from "@langchain/core/messages";
import type { ChatGenerationChunk } from "@langchain/core/outputs";
import type { RunnableConfig } from "@langchain/core/runnables";
import { buildMessage, errorResult } from "../messages/build.js";
import { normalize, normalizeAll } from "../messages/normal.js";
import { withUsableIds } from "../messages/pairing.js";
import { unwrap } from "../messages/shapes.js";
import { findFault } from "../model/finish.js";
import { unlessAborted } from "../support/abort.js";
import { ToolLoopError, reasonOf, requireCount } from "../support/errors.js";
import { asString } from "../support/json.js";
import type { LoopOptions } from "./options.js";
import type { Run } from "./run.js";

/** Gives the model's next reply, or throws a ToolLoopError that holds the history. */
export type AskModel = (messages: BaseMessage[], rounds: number, run: Run) => Promise<BaseMessage>;

export function bindModel({ model, tools, maxRounds = 50 }: LoopOptions): AskModel {
  requireCount("maxRounds", maxRounds, 0);
  if (typeof model?.bindTools !== "function") {
    throw new ToolLoopError("invalid_options", "model must be a chat model on which bindTools has not been called.");
  }
  const bound = tools.length > 0 ? model.bindTools([...tools]) : model;
  // A model that takes onEvent is a guarded edge. Any other has its replies checked here.
  const isGuarded = model.callKeys?.includes("onEvent");

  return async (messages, rounds, { signal, emit }) => {
    let reply: BaseMessage;
    try {
      signal?.throwIfAborted();
      const streaming = emit && (isGuarded ? { onEvent: emit } : { callbacks: [tokenListener(emit)] });
      const config: RunnableConfig = { ...streaming, ...(signal && { signal }) };
      reply = await unlessAborted(bound.invoke(messages, config), signal);
      if (!isGuarded) reply = checkReply(reply, messages);
    } catch (error) {
      throw withHistory(signal?.aborted ? abortError(signal.reason) : error, messages);
    }
    emit?.({ type: "message", message: reply });

    const { calls } = normalize(reply);
    if (calls.length === 0 || rounds < maxRounds) return reply;
    const closed = calls.map((call) => errorResult(call, "The call was not run: the round limit was reached."));
    throw new ToolLoopError(
      "max_rounds",
      `The model still asks for tools after ${maxRounds} rounds. Raise maxRounds, or go on from error.messages.`,
      { messages: [...messages, reply, ...closed] },
    );
  };
}

function checkReply(reply: BaseMessage, history: BaseMessage[]): BaseMessage {
  const turn = normalize(reply);
  const { finish_reason, stop_reason } = reply.response_metadata as Record<string, unknown>;
  const fault = findFault(asString(finish_reason ?? stop_reason) || "stop", turn.text, turn.calls);
  if (fault) throw Object.assign(fault, { partial: reply });
  const calls = withUsableIds(turn.calls, normalizeAll(history));
  const renamed = calls.some((call, index) => call !== turn.calls[index]);
  return renamed ? buildMessage({ ...turn, calls }, unwrap(reply).fields) : reply;
}

function tokenListener(emit: NonNullable<Run["emit"]>): BaseCallbackHandler {
  const handler = BaseCallbackHandler.fromMethods({
    handleLLMNewToken(text, _indices, _runId, _parentRunId, _tags, fields) {
      const message = (fields?.chunk as ChatGenerationChunk | undefined)?.message;
      const reasoning = message && normalize(message).reasoning;
      if (reasoning) emit({ type: "reasoning", text: reasoning });
      if (text) emit({ type: "text", text });
    },
  });
  return Object.assign(handler, { lc_prefer_streaming: true, awaitHandlers: true });
}

const abortError = (cause: unknown) =>
  cause instanceof ToolLoopError && cause.code === "callback_failed"
    ? cause
    : new ToolLoopError("aborted", "The run was stopped. To go on, send error.messages again.", { cause });

function withHistory(cause: unknown, messages: BaseMessage[]): ToolLoopError {
  const error =
    cause instanceof ToolLoopError
      ? cause
      : new ToolLoopError("model_failed", `The model call failed: ${reasonOf(cause)}`, { cause });
  error.messages = [...messages];
  return error;
}
