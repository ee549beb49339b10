import type { BaseMessage } from "@langchain/core/messages";
import { errorResult } from "../messages/build.js";
import { normalize } from "../messages/normal.js";
import { unlessAborted } from "../support/abort.js";
import { ToolLoopError, reasonOf, requireCount } from "../errors.js";
import type { LoopOptions } from "./options.js";
import { checkReply, readStream } from "./other-models.js";
import type { Run } from "./run.js";

/** Gives the model's next reply, or throws a ToolLoopError that holds the history. */
export type AskModel = (messages: BaseMessage[], rounds: number, run: Run) => Promise<BaseMessage>;

export function bindModel({ model, tools, maxRounds = 50 }: LoopOptions): AskModel {
  requireCount("maxRounds", maxRounds, 0);
  if (typeof model?.bindTools !== "function") {
    throw new ToolLoopError("invalid_options", "model must be a chat model on which bindTools has not been called.");
  }
  const bound = tools.length > 0 ? bindTools(model, tools) : model;
  // A model that takes onEvent is a guarded edge. Any other has its replies checked here.
  const isGuarded = model.callKeys?.includes("onEvent");

  return async (messages, rounds, { signal, emit }) => {
    let reply: BaseMessage;
    try {
      signal?.throwIfAborted();
      const config = { ...(signal && { signal }), ...(isGuarded && emit && { onEvent: emit }) };
      const asking =
        emit && !isGuarded ? readStream(bound.stream(messages, config), emit) : bound.invoke(messages, config);
      reply = await unlessAborted(asking, signal);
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

function bindTools(model: LoopOptions["model"], tools: LoopOptions["tools"]) {
  try {
    return model.bindTools!([...tools]);
  } catch (cause) {
    throw new ToolLoopError("invalid_tools", `A tool's schema cannot be shown to the model: ${reasonOf(cause)}`, {
      cause,
    });
  }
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
