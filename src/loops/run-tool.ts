import { type BaseMessage, ToolMessage, isDirectToolOutput } from "@langchain/core/messages";
import { reasonOf } from "../errors.js";
import { withDeadline } from "../support/abort.js";
import { inputThatGives } from "../tools/arguments.js";
import { findStraggler, noteStraggler } from "../tools/call.js";
import { returnsArtifact } from "../tools/guard.js";
import { failure, toResult } from "../tools/result.js";
import { type Runtime, callTool, hasOwnEntry, isPause } from "../upstream.js";
import type { Guard } from "./create-run.js";
import { type Allowed, NOT_STARTED, type Planned, needsApproval, shown } from "./plan-calls.js";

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
  const { call, tool } = planned;
  const fail = (reason: string) => failure(guard, call, reason);

  const hasEffects = needsApproval(guard, planned);
  const straggler = hasEffects && (await findStraggler(guard, host.state.messages));
  if (straggler) return fail(`The call was not run: an earlier call to ${straggler} may still be running.`);
  if (!config.signal?.aborted) guard.emit?.({ type: "call", call: shown(planned) });
  if (config.signal?.aborted) return fail(NOT_STARTED);

  const toolCall = { type: "tool_call" as const, id: call.id, name: tool.name, args: call.args as object };
  const runtime = {
    store: null,
    writer: () => {},
    ...config,
    config,
    state: host.state,
    toolCall,
    toolCallId: call.id,
  };
  const timeoutError = () => new Error(`No result after ${toolTimeout} ms. The outcome is unknown.`);
  let started: { signal: AbortSignal; ending: Promise<ToolMessage> } | undefined;
  try {
    return await withDeadline({ timeout: toolTimeout, signal: config.signal, timeoutError }, (signal) => {
      started = { signal, ending: invoke(guard, planned, host, { ...runtime, signal }) };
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

/** Calls the user's function, and turns what it returns into a result. */
async function invoke(guard: Guard, planned: Allowed, host: Host, runtime: Runtime): Promise<ToolMessage> {
  const { call, tool, args } = planned;
  const fail = (reason: string) => failure(guard, call, `The tool ran${reason}`);
  function read([returned, artifact]: unknown[]) {
    // It is too late: the call has its result, and a Command must not be applied behind it.
    runtime.signal.throwIfAborted();
    const isList = Array.isArray(returned) && returned.some(isCommand);
    if (isList && returned.length > 1) return fail(", but returned a list with a Command in it. Return one Command.");
    const value: unknown = isList ? returned[0] : returned;
    if (!isCommand(value)) return toResult(guard, planned, value, artifact);
    return host.follow?.(value, planned) ?? fail(" and returned a LangGraph Command, which only the graph can follow.");
  }

  if (hasOwnEntry(tool)) {
    const input = (await inputThatGives(tool, args, call.args)) as object;
    return read([await tool.invoke({ ...runtime.toolCall, args: input }, runtime)]);
  }
  return callTool(tool, args, runtime, (returned) => {
    if (!returnsArtifact(tool) || isDirectToolOutput(returned)) return read([returned]);
    const isPair = Array.isArray(returned) && returned.length === 2;
    return isPair ? read(returned) : fail(", but did not return the pair [content, artifact].");
  });
}
