import type { BaseMessage } from "@langchain/core/messages";
import { ToolLoopError } from "../errors.js";
import { errorResult } from "../messages/build.js";
import { latestRound, usageOf } from "../messages/history.js";
import { isPause } from "../upstream.js";
import { NOT_STARTED } from "./plan-calls.js";

const CANNOT_PAUSE = "A call paused or left the run before an answer. Use createGraph, with a checkpointer.";

const WHY_OPEN: Partial<Record<ToolLoopError["code"], string>> = {
  max_rounds: "The call was not run: the round limit was reached.",
  interrupted: "This call was left without a result. It may or may not have run.",
};

/** Gives the error that ended a run its usage, and a history that can be sent again: every call has a result. */
export function withHistory(thrown: unknown, messages: readonly BaseMessage[], rounds: number): unknown {
  const error = isPause(thrown) ? new ToolLoopError("interrupted", CANNOT_PAUSE, { cause: thrown }) : thrown;
  if (!(error instanceof ToolLoopError)) return error;
  // Of a history that was at fault from the start, the caller needs the fault.
  const open = rounds > 0 ? latestRound(messages).open : [];
  error.messages = [...messages, ...open.map((call) => errorResult(call, WHY_OPEN[error.code] ?? NOT_STARTED))];
  error.usage = usageOf(messages, rounds);
  return error;
}
