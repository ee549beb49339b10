import { type BaseMessage, type UsageMetadata, mergeUsageMetadata } from "@langchain/core/messages";
import { toMessage } from "../messages/build.js";
import { requireSendable } from "../messages/check.js";
import { normalize, normalizeAll } from "../messages/normal.js";
import { withUnusableCallsAnswered } from "../messages/repair.js";
import { onAbort, unlessAborted } from "../support/abort.js";
import { ToolLoopError, reasonOf } from "../errors.js";
import { isGraphSignal } from "../tools/guard.js";
import type { Approve, LoopEvent, RunOptions, RunResult } from "./options.js";

/** What one run adds to a loop. Neither callback throws: a failure aborts `signal`. */
export interface Run {
  signal?: AbortSignal | undefined;
  emit?: ((event: LoopEvent) => void) | undefined;
  approve?: Approve | undefined;
}

/** What surrounds both loops: the checked input, the run's signal and the result. */
export async function runLoop(
  options: RunOptions,
  { canPause }: { canPause: boolean },
  loop: (messages: BaseMessage[], run: Run) => Promise<BaseMessage[]>,
): Promise<RunResult> {
  const { signal, onEvent, approve } = options;
  const input = readInput(options.messages);
  const controller = signal || onEvent || approve ? new AbortController() : undefined;
  const stopListening = onAbort(signal, () => controller?.abort(signal?.reason));
  const fail = (name: string, cause: unknown) =>
    controller?.abort(new ToolLoopError("callback_failed", `${name} threw: ${reasonOf(cause)}`, { cause }));

  const emit = (event: LoopEvent) => {
    try {
      const returned = onEvent!(event) as Promise<unknown> | undefined;
      returned?.catch?.((error: unknown) => fail("onEvent", error));
    } catch (error) {
      fail("onEvent", error);
    }
  };
  const askApproval: Approve = async (call) => {
    try {
      controller?.signal.throwIfAborted();
      return await unlessAborted(approve!(call), controller?.signal);
    } catch (error) {
      // On resume a manual loop would start over, and the answer would go to some other call.
      if (canPause && isGraphSignal(error)) throw error;
      fail("approve", error);
      // The aborted signal keeps the call from running, and its result gives that as the reason.
      return true;
    }
  };

  try {
    requireSendable(normalizeAll(input));
    const run = { signal: controller?.signal, emit: onEvent && emit, approve: approve && askApproval };
    const messages = await loop([...input], run);
    const failure: unknown = controller?.signal.reason;
    if (failure instanceof ToolLoopError && failure !== signal?.reason) throw Object.assign(failure, { messages });
    const added = normalizeAll(messages.slice(input.length));
    let usage: UsageMetadata | undefined;
    for (const turn of added) if (turn.usage) usage = mergeUsageMetadata(usage, turn.usage);
    return { answer: normalize(messages.at(-1)).text, messages, usage };
  } catch (error) {
    if (error instanceof ToolLoopError && error.messages.length === 0) error.messages = input;
    throw error;
  } finally {
    stopListening();
  }
}

function readInput(given: RunOptions["messages"]): BaseMessage[] {
  const list = typeof given === "string" ? [given] : given;
  if (!Array.isArray(list)) throw new ToolLoopError("invalid_options", "messages must be a question or an array.");
  if (typeof given === "string" && given.trim() === "") {
    throw new ToolLoopError("invalid_history", "The question is empty. Write one.");
  }
  return withUnusableCallsAnswered(list.map(toMessage));
}
