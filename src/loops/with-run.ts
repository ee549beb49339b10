import type { BaseMessage } from "@langchain/core/messages";
import { ensureConfig, getCallbackManagerForConfig } from "@langchain/core/runnables";
import { ToolLoopError, callbackFailure, invalidOptions, isPause } from "../errors.js";
import { errorResult, toMessage } from "../messages/build.js";
import { requireSendable } from "../messages/check.js";
import { latestRound, markFiltered, usageOf } from "../messages/history.js";
import { MODEL_TEXTS } from "../messages/model-texts.js";
import { normalizeAll } from "../messages/normal.js";
import { withUnusableCallsAnswered } from "../messages/repair.js";
import { onAbort } from "../support/abort.js";
import type { LoopEvent, RunConfig } from "../tools/guard.js";
import { withCheckpointer } from "../upstream.js";
import { type Run, createRun } from "./create-run.js";
import type { Answer } from "./decide-next.js";
import {
  RUN_OPTIONS,
  type RunLoop,
  type RunOptions,
  type RunResult,
  checkConfig,
  checkOptions,
  withCheckedContext,
} from "./options.js";

/** A loop adds to `messages` as it goes, and ends with an answer or a throw. */
type Loop = (run: Run, messages: BaseMessage[]) => Promise<Answer>;

/** Marks the functions that take our options, in any copy of this package. `compareLoops` reads it. */
export const TAKES_OPTIONS = Symbol.for("deepseek-tool-loop.takesOptions");

/** Makes `runManual` or `runGraph` of its loop. */
export function defineLoop(name: string, loop: Loop): RunLoop {
  const run = (options: RunOptions, config?: RunConfig) => withRun(name, options, config, loop);
  return Object.defineProperties(run, { name: { value: name }, [TAKES_OPTIONS]: { value: true } }) as RunLoop;
}

/** What surrounds both loops alike: the checked input, one signal, one trace, and the result. */
async function withRun(name: string, options: RunOptions, givenConfig: RunConfig = {}, loop: Loop): Promise<RunResult> {
  checkOptions(options, RUN_OPTIONS);
  checkConfig(givenConfig);
  const messages = readInput(options.messages);
  const firstAdded = messages.length;
  const rounds = () => messages.slice(firstAdded).filter(({ type }) => type === "ai").length;

  // In a node or a tool of another graph, this takes over that graph's callbacks, context and signal, but not its thread.
  const inherited = withCheckpointer(ensureConfig(givenConfig), undefined);
  const { runId, runName = name, ...config } = await withCheckedContext(inherited, options.contextSchema);
  const { signal, emit, stopListening } = listen(options, config);
  const manager = await getCallbackManagerForConfig(config);
  const chain = { lc: 1, type: "not_implemented" as const, id: ["deepseek_tool_loop", name] };
  const unset = [undefined, undefined, undefined] as const;
  const trace = manager?.handlers.length
    ? await manager.handleChainStart(chain, { messages: [...messages] }, runId, ...unset, runName)
    : undefined;

  try {
    requireSendable(normalizeAll(messages));
    const run = { ...createRun(options, { ...config, signal, callbacks: trace?.getChild() }), emit };
    const { answer, output } = await loop(run, messages);
    // A listener that failed on the last event.
    if (signal?.reason instanceof ToolLoopError && signal.reason.code === "callback_failed") throw signal.reason;
    const result = { answer, messages, usage: usageOf(messages, rounds()), ...(run.output && { output }) };
    await trace?.handleChainEnd(result);
    return result as RunResult;
  } catch (thrown) {
    const error = withHistory(thrown, messages, rounds());
    await trace?.handleChainError(error);
    throw error;
  } finally {
    stopListening();
  }
}

function readInput(given: RunOptions["messages"]): BaseMessage[] {
  const list = typeof given === "string" ? [given] : given;
  if (!Array.isArray(list)) throw invalidOptions("messages must be a question or an array.");
  if (typeof given === "string" && given.trim() === "") {
    throw new ToolLoopError("invalid_history", "The question is empty. Write one.");
  }
  return withUnusableCallsAnswered(list.map(toMessage));
}

/** One signal for the run. It aborts when either of the caller's does, or when `onEvent` fails. */
function listen({ signal, onEvent }: RunOptions, config: RunConfig) {
  if (!signal && !config.signal && !onEvent) return { stopListening: () => {} };
  const controller = new AbortController();
  const stops = [signal, config.signal].map((each) => onAbort(each, () => controller.abort(each?.reason)));
  const fail = (cause: unknown) => controller.abort(callbackFailure("onEvent", cause));
  const emit = (event: LoopEvent) => {
    try {
      (onEvent!(event) as Promise<unknown> | undefined)?.catch?.(fail);
    } catch (error) {
      fail(error);
    }
  };
  return { signal: controller.signal, emit: onEvent && emit, stopListening: () => stops.forEach((stop) => stop()) };
}

const CANNOT_PAUSE = "A call paused or left the run before an answer. Use createGraph, with a checkpointer.";

const WHY_OPEN: Partial<Record<ToolLoopError["code"], string>> = {
  max_rounds: MODEL_TEXTS.roundLimit,
  interrupted: MODEL_TEXTS.leftOpen,
};

/** Gives the error that ended a run its usage, and a history that can be sent again: every call has a result. */
export function withHistory(thrown: unknown, messages: readonly BaseMessage[], rounds: number): unknown {
  const error = isPause(thrown) ? new ToolLoopError("interrupted", CANNOT_PAUSE, { cause: thrown }) : thrown;
  if (!(error instanceof ToolLoopError)) return error;
  // If the given history was invalid, it comes back unchanged, so that the caller can find the fault.
  const open = rounds > 0 ? latestRound(messages).open : [];
  error.messages = [
    ...messages,
    ...open.map((call) => errorResult(call, WHY_OPEN[error.code] ?? MODEL_TEXTS.stoppedBefore)),
  ];
  if (error.code === "filtered_reply") error.messages = markFiltered(error.messages, error);
  error.usage = usageOf(messages, rounds);
  return error;
}
