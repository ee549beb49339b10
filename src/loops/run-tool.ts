import { type BaseMessage, ToolMessage } from "@langchain/core/messages";
import type { Command } from "@langchain/langgraph";
import { isPause, reasonOf } from "../errors.js";
import { latestRound } from "../messages/history.js";
import { MODEL_TEXTS } from "../messages/model-texts.js";
import { TIMED_OUT, onAbort, unlessAborted, withinTime } from "../support/abort.js";
import type { CallLog } from "../threads/call-log.js";
import { EndNotSeen, type Outcome, callTool } from "../tools/call.js";
import { type Allowed, type Awaitable, type Guard, type Planned, hasEffects, toValidCall } from "../tools/guard.js";
import { errorMessage } from "../tools/result.js";

/** What the loop around a call offers. The manual loop gives only `state`. */
export interface Host {
  /** What a tool reads as `runtime.state`. */
  state: { messages: BaseMessage[] };
  /** With a checkpointer: where calls are claimed, and their outcomes are kept. */
  log?: CallLog | undefined;
  /** Applies a LangGraph Command that a tool returned, and gives the call's result. */
  followCommand?(command: Command): Awaitable<ToolMessage>;
  /** Which of a tool's errors go to the loop, as `interrupt()` needs. The others become error results. */
  shouldRethrow?(error: unknown): boolean;
}

/** Step 4: one result under the call's id, whatever the tool returns, throws or fails to do. */
export async function runTool(guard: Guard, planned: Planned, host: Host): Promise<ToolMessage> {
  const fail = (reason: string) => errorMessage(guard, planned.call, reason);
  // What an earlier run did comes first: it may have run a call that is refused now.
  let outcome = host.log && (await host.log.findOutcome(planned.call));
  outcome ??= planned.kind === "refused" ? fail(planned.reason) : await claimAndRun(guard, planned, host);
  const message = ToolMessage.isInstance(outcome)
    ? outcome
    : ((await host.followCommand?.(outcome)) ?? fail(MODEL_TEXTS.commandOutsideGraph));
  guard.emit?.({ type: "message", message });
  return message;
}

async function claimAndRun(guard: Guard, planned: Allowed, host: Host): Promise<Outcome> {
  const { signal: stop } = guard.config;
  const fail = (reason: string) => errorMessage(guard, planned.call, reason);
  const stillRunningTool = hasEffects(guard, planned) && (await waitForAbandonedCall(guard, host.state.messages));
  if (stillRunningTool) return fail(MODEL_TEXTS.earlierCallRunning(stillRunningTool));
  if (stop?.aborted) return fail(MODEL_TEXTS.stoppedBefore);

  const claim = host.log && (await host.log.claim(planned));
  if (claim?.kind === "denied") return claim.outcome;
  guard.emit?.({ type: "call", call: toValidCall(planned) });
  if (stop?.aborted) {
    await claim?.withdraw();
    return fail(MODEL_TEXTS.stoppedBefore);
  }
  try {
    if (!claim) return await runWithinTimeout(guard, planned, host, stop);
    // A stop ends only our wait. If the tool still returns, its result goes into the log.
    return await unlessAborted(claim.saveOutcome(runWithinTimeout(guard, planned, host)), stop);
  } catch (error) {
    if (stop?.aborted) return fail(MODEL_TEXTS.stoppedDuring);
    throw error;
  }
}

/** The tool's signal aborts at a stop and at the timeout. The wait ends at the timeout, or when `giveUp` aborts. */
async function runWithinTimeout(guard: Guard, planned: Allowed, host: Host, giveUp?: AbortSignal): Promise<Outcome> {
  const { toolTimeout, config } = guard;
  const fail = (reason: string) => errorMessage(guard, planned.call, reason);
  const controller = new AbortController();
  const stopListening = onAbort(config.signal, () => controller.abort(config.signal?.reason));
  const running = callTool(guard, planned, host.state, controller.signal);
  const abandon = (ended: Promise<unknown>) =>
    hasEffects(guard, planned) && noteAbandonedCall(guard, host.state.messages, planned.tool.name, ended);
  try {
    const outcome = await withinTime(running, toolTimeout, giveUp);
    if (outcome !== TIMED_OUT) return outcome;
    controller.abort(new Error(MODEL_TEXTS.timedOut(toolTimeout)));
    abandon(running.catch((error: unknown) => error instanceof EndNotSeen && new Promise(() => {})));
    return fail(MODEL_TEXTS.timedOut(toolTimeout));
  } catch (error) {
    if (config.signal?.aborted) abandon(running.catch(() => {}));
    if (config.signal?.aborted || host.shouldRethrow?.(error)) throw error;
    return fail(isPause(error) ? MODEL_TEXTS.cannotPause : reasonOf(error));
  } finally {
    stopListening();
  }
}

// JavaScript cannot kill a function. A call that timed out or was stopped may go on, and its effect
// would land after those of later calls. Such calls are listed here, by the id of their reply.
const abandonedCalls = new Map<string | undefined, { name: string; runId: unknown; ended: Promise<unknown> }>();

function noteAbandonedCall({ runId }: Guard, messages: BaseMessage[], name: string, ended: Promise<unknown>): void {
  const id = latestRound(messages).reply?.id;
  if (id) abandonedCalls.set(id, { name, runId, ended: ended.then(() => abandonedCalls.delete(id)) });
}

/** Waits up to `toolTimeout` for such a call. Gives its tool's name if it has not ended and is this run's own. */
async function waitForAbandonedCall(guard: Guard, messages: BaseMessage[]): Promise<string | undefined> {
  const reply = abandonedCalls.size > 0 && messages.find(({ id }) => abandonedCalls.has(id));
  if (!reply) return undefined;
  const { name, runId, ended } = abandonedCalls.get(reply.id)!;
  if ((await withinTime(ended, guard.toolTimeout, guard.config.signal).catch(() => {})) !== TIMED_OUT) return undefined;
  if (runId === guard.runId) return name;
  // A later run waits only once. Otherwise one call that never ends would block the conversation for ever.
  abandonedCalls.delete(reply.id);
  return undefined;
}
