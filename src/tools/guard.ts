import { type ToolCall, ToolMessage } from "@langchain/core/messages";
import type { ToolRunnableConfig } from "@langchain/core/tools";
import { isInteropZodSchema } from "@langchain/core/utils/types";
import { types } from "node:util";
import { normalizeAll } from "../messages/normal.js";
import { unwrap } from "../messages/shapes.js";
import { withDeadline } from "../support/abort.js";
import { reasonOf } from "../errors.js";
import { asRecord, copyJson } from "../support/json.js";
import { cutToLimit, holdsMedia, textOf } from "./text.js";
import { type Tool, isAsyncGenerator, wrapFunction } from "./wrap.js";

interface Limits {
  toolTimeout: number;
  maxResultLength: number;
}

/** A LangGraph `Command`, known by its mark so that the manual loop need not load LangGraph. */
interface CommandLike {
  lg_name: "Command";
  _updateAsTuples(): [string, unknown][];
}
const isCommand = (value: unknown): value is CommandLike => asRecord(value).lg_name === "Command";

/** `interrupt()` pauses a graph by throwing, so that error must get through. */
export const isGraphSignal = (error: unknown): error is Error => asRecord(error).is_bubble_up === true;

/** How a call ended. `result` answers it in any case; a graph can act on the rest. */
export interface Outcome {
  result: ToolMessage;
  /** What `interrupt()` threw. */
  pause?: Error;
  command?: CommandLike;
  /** The messages of the Command's update, apart from the result. */
  otherMessages?: unknown[];
}

export type Guarded = (call: ToolCall, config?: ToolRunnableConfig) => Promise<Outcome>;

/** Runs a tool so that whatever it returns, throws or fails to do ends as one result of its call. */
export function guardTool(tool: Tool, { toolTimeout, maxResultLength }: Limits): Guarded {
  const result = (call: ToolCall, value: unknown, failed: boolean, artifact?: unknown): ToolMessage => {
    let text: string;
    try {
      text = textOf(value);
    } catch (error) {
      const why = reasonOf(error).split("\n")[0];
      return failure(call, `The tool ran, but its result cannot be sent as text: ${why}.`);
    }
    const whole = holdsMedia(value) ? value : text.length > maxResultLength ? text : undefined;
    if (whole !== undefined) artifact = artifact === undefined ? whole : { content: whole, artifact };
    return new ToolMessage({
      content: cutToLimit(text, maxResultLength),
      status: failed ? "error" : "success",
      tool_call_id: call.id!,
      name: tool.name,
      artifact,
    });
  };
  const failure = (call: ToolCall, reason: string) => result(call, `Error: ${reason}`, true);

  const hasArtifact = asRecord(tool).responseFormat === "content_and_artifact";
  const settle = (call: ToolCall, returned: unknown): ToolMessage | CommandLike => {
    if (isCommand(returned)) return returned;
    if (hasArtifact && !(Array.isArray(returned) && returned.length === 2)) {
      return failure(call, "The tool ran, but did not return the pair [content, artifact].");
    }
    const [value, artifact] = hasArtifact ? (returned as unknown[]) : [returned];
    if (isCommand(value)) return value;
    if (types.isNativeError(value)) return failure(call, reasonOf(value));
    if (!ToolMessage.isInstance(value)) return result(call, value, false, artifact);
    return result(call, value.content, value.status === "error", value.artifact ?? artifact);
  };

  const inner = wrapFunction(tool, async (run, call) => {
    const returned = await run();
    if (!isAsyncGenerator(returned)) return settle(call, returned);
    // A streaming tool yields progress and returns its value.
    return (async function* () {
      return settle(call, yield* returned);
    })();
  });
  // LangChain names the field at fault for a zod schema, but for a JSON schema only on request.
  Object.assign(inner, { responseFormat: "content", verboseParsingErrors: !isInteropZodSchema(tool.schema) });

  const unpack = (call: ToolCall, command: CommandLike): Outcome => {
    const update = Object.fromEntries(command._updateAsTuples());
    const messages = [update.messages ?? []].flat();
    const turns = normalizeAll(messages);
    if (turns.some(({ role }) => role === "assistant")) {
      return { result: failure(call, "The tool ran, but its Command may not speak for the model.") };
    }
    const own = turns.findIndex(({ callId }) => callId === call.id);
    if (own < 0) {
      return {
        command,
        otherMessages: messages,
        result: failure(call, "The tool ran, but its Command held no ToolMessage for this call."),
      };
    }
    const { content, artifact } = unwrap(messages[own]).fields;
    return {
      command,
      otherMessages: messages.toSpliced(own, 1),
      result: result(call, content, turns[own]!.failed, artifact),
    };
  };

  const timeoutError = () => new Error(`No result after ${toolTimeout} ms. The outcome is unknown.`);

  return async (call, config) => {
    if (config?.signal?.aborted) return { result: failure(call, "The call was not run: the run was stopped.") };
    // A tool that changes its arguments must not change the history.
    const own = { ...call, args: copyJson(call.args) };
    // LangChain unwraps arguments that look like a call, so give it one to unwrap.
    if (own.args.type === "tool_call") own.args = { ...own, type: "tool_call" };
    try {
      const limits = { timeout: toolTimeout, signal: config?.signal, timeoutError };
      const output = await withDeadline(limits, (signal) => inner.invoke(own, { ...config, signal }));
      return isCommand(output) ? unpack(call, output) : { result: output };
    } catch (error) {
      if (isGraphSignal(error))
        return { pause: error, result: failure(call, "The tool asked to pause, which only the graph can do.") };
      const stopped = config?.signal?.aborted;
      return {
        result: failure(
          call,
          stopped ? "The run was stopped during this call. The outcome is unknown." : reasonOf(error),
        ),
      };
    }
  };
}
