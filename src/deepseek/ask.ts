import { type AIMessage, type BaseMessage, HumanMessage } from "@langchain/core/messages";
import { ChatDeepSeek } from "@langchain/deepseek";
import { ToolLoopError, invalidOptions } from "../errors.js";
import { MODEL_TEXTS } from "../messages/model-texts.js";
import { unlessAborted } from "../support/abort.js";
import { type Fields, asRecord } from "../support/json.js";
import { type RequestSettings, chosenTool, toolNames } from "./api-types.js";
import { stamped } from "./failures.js";
import { checkCallOptions } from "./fields.js";
import type { Dialect } from "./models.js";
import { asksForStructuredOutput, httpSettings, relaxToolChoice } from "./params.js";
import { encodeRequest } from "./request.js";
import { type Exchange, send } from "./send.js";

export type Listening = Pick<Exchange, "messageId" | "signal" | "onEvent" | "canDiscardTokens">;
type Model = ChatDeepSeek &
  Pick<Exchange, "maxRetries" | "retryDelay" | "onFailedAttempt"> & {
    maxConcurrency: number | undefined;
    dialect: Dialect;
  };

const STOCK_SENDER: unknown = Reflect.get(ChatDeepSeek.prototype, "completionWithRetry");

/** One finished reply. Every way of calling the model ends here. */
export async function ask(
  model: Model,
  messages: BaseMessage[],
  call: object,
  listening: Listening,
): Promise<AIMessage> {
  try {
    const exchange = plan(model, messages, call as Fields, listening);
    if (model.maxConcurrency === undefined) return await send(exchange);
    // LangChain's queue would retry a failure again, so it is shown only that the work has ended.
    const queued = model.caller.call(() => Promise.allSettled([send(exchange)]));
    const [outcome] = await unlessAborted(queued, listening.signal);
    if (outcome.status === "rejected") throw outcome.reason;
    return outcome.value;
  } catch (error) {
    throw error instanceof ToolLoopError ? stamped(error) : error;
  }
}

function plan(model: Model, messages: BaseMessage[], options: Fields, listening: Listening): Exchange {
  // A test that replaces this method expects no request to leave the machine.
  if (model.completionWithRetry !== STOCK_SENDER) {
    throw invalidOptions(
      "SafeChatDeepSeek never calls completionWithRetry, so replacing it would have no effect. Use configuration.fetch or startFakeDeepSeek.",
    );
  }
  checkCallOptions(options);
  const stream = (model.streaming || !!listening.onEvent) && !model.disableStreaming;
  const params = model.invocationParams(options, { streaming: stream }) as RequestSettings;
  params.stream = stream;
  if (!stream) params.stream_options = undefined;
  const relaxed = relaxToolChoice(params);
  const http = httpSettings(model.clientConfig, options);
  const { body, history, aliases } = encodeRequest(model.dialect, params, messages);

  const insist = () => {
    const names = (relaxed ? [relaxed] : toolNames(params)).map((name) => aliases.get(name) ?? name);
    const demand = MODEL_TEXTS.callRequired(names);
    return encodeRequest(model.dialect, params, [...messages, new HumanMessage(demand)]).body;
  };
  const own = asRecord(options.options) as { timeout?: number; maxRetries?: number };
  return {
    post: { apiKey: model.apiKey as string, body, ...http },
    history,
    aliases,
    requiredCall: relaxed ?? ((asksForStructuredOutput(options) && chosenTool(params)) || undefined),
    isParsed: asksForStructuredOutput(options) && params.response_format?.type === "json_object",
    insist: relaxed === undefined ? undefined : insist,
    keepInvalidCalls: options.keepInvalidCalls === true,
    timeout: own.timeout ?? model.timeout!,
    maxRetries: (options.maxRetries as number | undefined) ?? own.maxRetries ?? model.maxRetries,
    retryDelay: model.retryDelay,
    onFailedAttempt: model.onFailedAttempt,
    ...listening,
  };
}
