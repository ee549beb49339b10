import { type BaseMessage, ToolMessage, isDirectToolOutput } from "@langchain/core/messages";
import { reasonOf } from "../errors.js";
import { callTool, isPause } from "../private-apis/tools.js";
import { withDeadline } from "../support/abort.js";
import type { Guard } from "./create-run.js";
import { type Allowed, type Planned, needsApproval, shown } from "./plan-calls.js";
import { findStraggler, noteStraggler } from "./stragglers.js";
import { failure, splitArtifact, toResult } from "./tool-result.js";

export const NOT_STARTED = "The call was not run: the run was stopped.";

/** The loop that runs a call. A graph can do two things that the manual loop cannot. */
export interface Host {
  /** What a tool reads as `runtime.state`. */
  state: { messages: BaseMessage[] };
  /** Applies a LangGraph Command that a tool returned, and gives the call's result. */
  follow?(command: object, planned: Allowed): Promise<ToolMessage>;
  /** Which of a tool's errors are thrown on, as `interrupt()` needs. */
  letsThrough?(error: unknown): boolean;
}

/** Step 4: one result under the call's id, whatever the tool returns, throws or fails to do. */
export async function runTool(guard: Guard, planned: Planned, host: Host): Promise<ToolMessage> {
  const message =
    "refusal" in planned ? failure(guard, planned.call, planned.refusal) : await attempt(guard, planned, host);
  guard.emit?.({ type: "message", message });
  return message;
}

async function attempt(guard: Guard, planned: Allowed, host: Host): Promise<ToolMessage> {
  const { config, toolTimeout } = guard;
  const { call, tool, args } = planned;
  const fail = (reason: string) => failure(guard, call, reason);

  const hasEffects = needsApproval(guard, planned);
  const straggler = hasEffects && (await findStraggler(guard, host.state.messages));
  if (straggler) return fail(`The call was not run: an earlier call to ${straggler} may still be running.`);
  if (!config.signal?.aborted) guard.emit?.({ type: "call", call: shown(planned) });
  if (config.signal?.aborted) return fail(NOT_STARTED);

  const toolCall = { type: "tool_call" as const, id: call.id, name: tool.name, args: call.args as object };
  const runtime = { store: null, writer: null, ...config, config, state: host.state, toolCall, toolCallId: call.id };
  const timeoutError = () => new Error(`No result after ${toolTimeout} ms. The outcome is unknown.`);
  let started: { signal: AbortSignal; ending: Promise<ToolMessage> } | undefined;
  try {
    return await withDeadline({ timeout: toolTimeout, signal: config.signal, timeoutError }, (signal) => {
      const settle = (returned: unknown, isFormatted: boolean) =>
        read(guard, planned, host, returned, isFormatted, signal);
      started = { signal, ending: callTool(tool, args, { ...runtime, signal }, settle) };
      return started.ending;
    });
  } catch (error) {
    if (hasEffects && started?.signal.aborted) noteStraggler(host.state.messages, tool.name, started.ending);
    if (config.signal?.aborted) return fail("The run was stopped during this call. The outcome is unknown.");
    // After a timeout the outcome is unknown, so nobody may try again.
    if (!started?.signal.aborted && host.letsThrough?.(error)) throw error;
    return fail(isPause(error) ? "The tool asked to pause, which only the graph can do." : reasonOf(error));
  }
}

const isCommand = (value: unknown): value is object => isDirectToolOutput(value) && !ToolMessage.isInstance(value);

/** Turns what a tool returned into its result. */
function read(
  guard: Guard,
  planned: Allowed,
  host: Host,
  returned: unknown,
  isFormatted: boolean,
  signal: AbortSignal,
) {
  // It is too late: the call has its result, and a Command must not be applied behind it.
  signal.throwIfAborted();
  const pair = isFormatted || isDirectToolOutput(returned) ? [returned] : splitArtifact(planned.tool, returned);
  if (!pair) return failure(guard, planned.call, "The tool ran, but did not return the pair [content, artifact].");
  const [value, artifact] = pair;
  if (!isCommand(value)) return toResult(guard, planned, value, artifact);
  const reason = "The tool ran and returned a LangGraph Command, which only the graph can follow.";
  return host.follow?.(value, planned) ?? failure(guard, planned.call, reason);
}
