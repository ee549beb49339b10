import type { BaseChatModel } from "@langchain/core/language_models/chat_models";
import { type AIMessage, AIMessageChunk, type BaseMessage, type ToolMessage } from "@langchain/core/messages";
import { Runnable, type RunnableBinding, type RunnableConfig, RunnableWithFallbacks } from "@langchain/core/runnables";
import { v4 as randomId } from "@langchain/core/utils/uuid";
import { findFault, findOtherFault } from "../deepseek/finish.js";
import type { ModelEvent } from "../deepseek/reply.js";
import { ToolLoopError, invalidOptions, reasonOf } from "../errors.js";
import { parseArguments } from "../messages/arguments.js";
import { copyMessage, withCalls } from "../messages/build.js";
import { type Call, normalize, normalizeAll } from "../messages/normal.js";
import { withUsableIds } from "../messages/pairing.js";
import { asArray, asRecord, asString } from "../support/json.js";
import type { LoopOptions } from "./options.js";

/** One question to the model, which may take several attempts under withRetry or withFallbacks. */
export interface Asking {
  onEvent: ((event: ModelEvent) => void) | undefined;
  failures: unknown[];
}
type AskOptions = RunnableConfig & { asking: Asking };

export type BoundModel = Runnable<BaseMessage[], BaseMessage, AskOptions>;

/** Binds the tools to every chat model inside `model`, and keeps the wrappers around them. */
export function bindModel(model: unknown, tools: LoopOptions["tools"]): BoundModel {
  const { bindTools, bound, runnable, fallbacks } = asRecord(model);
  if (Array.isArray(fallbacks)) {
    const [first, ...others] = [runnable, ...fallbacks].map((each) => bindModel(each, tools));
    return new RunnableWithFallbacks({ runnable: first!, fallbacks: others });
  }
  if (typeof bindTools === "function" && !hasTools(model)) return new CheckedModel(model as BaseChatModel, tools);
  if (Runnable.isRunnable(bound) && !hasTools(model)) {
    const wrapper = model as RunnableBinding<BaseMessage[], BaseMessage>;
    // oxlint-disable-next-line typescript/no-misused-spread -- its fields are its constructor's
    return new (wrapper.constructor as typeof RunnableBinding)({ ...wrapper, bound: bindModel(bound, tools) });
  }
  throw invalidOptions(
    "model must be a chat model on which bindTools has not been called. Give its tools as the option tools.",
  );
}

/** Binding ours would replace them without a word. */
function hasTools(model: unknown): boolean {
  const { config, kwargs, defaultOptions } = asRecord(model);
  return [config, kwargs, defaultOptions].some((options) => asRecord(options).tools);
}

/** Streams and checks inside the wrappers, so that they try again after a bad reply as after an error. */
class CheckedModel extends Runnable<BaseMessage[], BaseMessage, AskOptions> {
  lc_namespace = ["deepseek_tool_loop"];
  private readonly model: Runnable<BaseMessage[], AIMessageChunk>;
  /** SafeChatDeepSeek, which streams to `onEvent` and has made the same check before it answers. */
  private readonly isSafe: boolean;

  constructor(model: BaseChatModel, tools: LoopOptions["tools"]) {
    super();
    this.isSafe = model.callKeys?.includes("onEvent");
    try {
      this.model = tools.length > 0 ? model.bindTools!([...tools]) : model;
    } catch (cause) {
      const message = `A tool's schema cannot be shown to the model: ${reasonOf(cause)}`;
      throw new ToolLoopError("invalid_tools", message, { cause });
    }
  }

  async invoke(messages: BaseMessage[], { asking, ...config }: Partial<AskOptions> = {}): Promise<BaseMessage> {
    const { onEvent, failures } = asking!;
    if (failures.length > 0) {
      onEvent?.({ type: "retry", attempt: failures.length, delay: 0, error: modelFailure(failures.at(-1)) });
    }
    try {
      if (this.isSafe)
        return await this.model.invoke(messages, { onEvent, keepInvalidCalls: true, ...config } as object);
      const request = messages.map(withSendableCalls);
      return checkReply(await (onEvent ? this.read(request, config, onEvent) : this.model.invoke(request, config)));
    } catch (error) {
      failures.push(error);
      throw error;
    }
  }

  private async read(messages: BaseMessage[], config: RunnableConfig, onEvent: (event: ModelEvent) => void) {
    let whole: AIMessageChunk | undefined;
    const names = new Map<number | undefined, string>();
    for await (const chunk of await this.model.stream(messages, config)) {
      emitTokens(chunk, onEvent);
      whole = whole?.concat(chunk) ?? chunk;
      for (const { index, name, args: text } of chunk.tool_call_chunks ?? []) {
        if (name) names.set(index, name);
        if (text) onEvent({ type: "arguments", name: names.get(index) ?? "", text });
      }
    }
    return whole ?? new AIMessageChunk("");
  }
}

export function emitTokens(message: BaseMessage, onEvent: (event: ModelEvent) => void): void {
  const { reasoning, text } = normalize(message);
  if (reasoning) onEvent({ type: "reasoning", text: reasoning });
  if (text) onEvent({ type: "text", text });
}

export function modelFailure(cause: unknown): ToolLoopError {
  if (cause instanceof ToolLoopError) return cause;
  const code = asRecord(cause).name === "ContextOverflowError" ? "context_overflow" : "model_failed";
  const reason = reasonOf(cause);
  const advice = reason.includes("reasoning_content")
    ? " Stock ChatDeepSeek does not send it back. Use SafeChatDeepSeek."
    : "";
  return new ToolLoopError(code, `The model call failed: ${reason}${advice}`, { cause });
}

/** Checks another model's reply as SafeChatDeepSeek checks its own, as far as the message allows. */
function checkReply(reply: BaseMessage): BaseMessage {
  const turn = normalize(reply);
  const calls = readStrictly(reply) ?? turn.calls;
  const { finish_reason, finishReason, stop_reason, done_reason, model_provider } = asRecord(reply.response_metadata);
  const reason = asString(finish_reason ?? finishReason ?? stop_reason ?? done_reason);
  // DeepSeek's words for an ending are all known, so any other is a fault. Other providers have many.
  const fault = (model_provider === "deepseek" ? findFault : findOtherFault)(reason, turn.text, calls);
  if (fault) throw fault;
  const isSame = calls.every(({ id, error }, at) => id === turn.calls[at]?.id && error === turn.calls[at].error);
  return isSame ? reply : withCalls(reply, calls);
}

/** LangChain rounds numbers and completes cut JSON, so the text of the arguments is read again if it is there. */
function readStrictly(reply: BaseMessage): Call[] | undefined {
  const streamed = (reply as AIMessageChunk).tool_call_chunks ?? [];
  if (streamed.length > 0)
    return streamed.map(({ id = "", name = "", args = "" }) => ({ id, name, ...parseArguments(args) }));
  const raw = asArray(reply.additional_kwargs.tool_calls);
  const { calls } = normalize({ role: "assistant", tool_calls: raw });
  return calls.some((call) => call.error) ? calls : undefined;
}

/** Makes the reply's ids distinct from all in the history, of which the model may have seen only a part. */
export function withFreshIds(reply: BaseMessage, history: readonly BaseMessage[]): BaseMessage {
  const turn = normalize(reply);
  const ids = new Set(turn.calls.map(({ id }) => id));
  const hasBadId =
    ids.size < turn.calls.length ||
    turn.calls.some(({ id }) => id.trim() === "") ||
    history.some((message) => ids.has((message as ToolMessage).tool_call_id));
  const fresh = hasBadId ? withCalls(reply, withUsableIds(turn.calls, normalizeAll(history))) : reply;
  return fresh.id && !history.some(({ id }) => id === fresh.id) ? fresh : copyMessage(fresh, { id: randomId() });
}

/** Other models leave a call with unusable arguments out of a request, which makes its result an orphan. */
function withSendableCalls(message: BaseMessage): BaseMessage {
  if (!(message as AIMessage).invalid_tool_calls?.length) return message;
  const turn = normalize(message);
  const calls = turn.calls.map(({ id, name, args }) => ({ id, name, args: asRecord(args) }));
  return withCalls(message, calls);
}
