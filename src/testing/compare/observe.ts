import type { CallbackHandlerMethods } from "@langchain/core/callbacks/base";
import { type BaseMessage, HumanMessage } from "@langchain/core/messages";
import type { ChatGeneration } from "@langchain/core/outputs";
import { isServerTool } from "../../deepseek/api-types.js";
import { SafeChatDeepSeek } from "../../deepseek/safe-chat-deepseek.js";
import { ToolLoopError, reasonOf } from "../../errors.js";
import type { runManual } from "../../loops/manual.js";
import { TAKES_OPTIONS } from "../../loops/with-run.js";
import { copyMessage, toMessage } from "../../messages/build.js";
import { checkMessages } from "../../messages/check.js";
import { ANSWER_TOOL } from "../../messages/model-texts.js";
import { normalize } from "../../messages/normal.js";
import { isLangChainMessage } from "../../messages/shapes.js";
import { asRecord, copyData, excerpt, stableJson } from "../../support/json.js";
import { type Tool, isTool } from "../../tools/guard.js";
import type { Responder, Step } from "../fake-server/script.js";
import { type FakeDeepSeek, startFakeDeepSeek } from "../fake-server/server.js";
import type { ToolRuns } from "./tool-runs.js";
import type { CompareOptions, Ending, Loop, Side } from "./types.js";
import { Watchdog } from "./watchdog.js";

const MAX_REQUESTS = 120;

export interface Stage {
  answer: Responder;
  toolRuns: ToolRuns;
  /** The replies come from the real model, and not from an earlier loop. */
  isLive?: boolean;
}

/** Loops change the messages that they are given: LangGraph, for one, writes ids into them. */
function copyOf(given: unknown, index: number): BaseMessage {
  if (!isLangChainMessage(given)) return toMessage(copyData(given), index);
  return copyMessage(given as unknown as BaseMessage, copyData({ ...given }));
}

/** The user's model, or else ours, with the fake server behind it and `handler` listening. */
function modelFor({ model }: CompareOptions, { isLive }: Stage, settings: FakeDeepSeek["settings"], handler: object) {
  if (!model) return new SafeChatDeepSeek({ ...settings, retryDelay: 0, callbacks: [handler] });
  const { callbacks = [], clientConfig } = model;
  return Object.assign(Object.create(Object.getPrototypeOf(model)) as SafeChatDeepSeek, model, {
    clientConfig: { ...clientConfig, fetch: settings.configuration.fetch },
    callbacks: [...(Array.isArray(callbacks) ? callbacks : callbacks.handlers), handler],
    client: undefined,
    cache: undefined,
    ...(!isLive && { retryDelay: 0 }),
  });
}

async function toolsOf({ tools }: CompareOptions) {
  const list = typeof tools === "function" ? await tools() : tools;
  if (Array.isArray(list as unknown) && list.every((tool) => isTool(tool) || isServerTool(tool))) return list;
  throw new ToolLoopError("invalid_tools", "tools must be an array of tools, or a function that returns one.");
}

function endingOf(messages: BaseMessage[], tools: readonly Tool[]): Ending {
  const { role, name, text, calls } = normalize(messages.at(-1) ?? "");
  const isDirect =
    role === "tool" && (name === ANSWER_TOOL || tools.some((tool) => tool.name === name && tool.returnDirect));
  const isAnswer = isDirect || (role === "assistant" && text !== "" && calls.length === 0);
  return isAnswer ? { type: "answer", text } : { type: "no_answer", text: "" };
}

export function endingOfThrow(error: unknown): Ending {
  const isTyped = error instanceof ToolLoopError;
  const code = isTyped ? error.code : error instanceof NotMessages ? "not_messages" : undefined;
  return { type: isTyped ? "error" : "crash", text: reasonOf(error).split("\n")[0]!, ...(code && { code }) };
}

/** Runs one loop against a server of its own, and notes all that it does. Whatever the loop does, this ends. */
export async function observe(loop: AnyLoop, options: CompareOptions, stage: Stage): Promise<Side> {
  const { script, timeout, followUps = [] } = options;
  let messages = (typeof options.messages === "string" ? [options.messages] : options.messages).map(copyOf);
  const ownTools = await toolsOf(options);
  const replies: Step[] = [];
  const fake = await startFakeDeepSeek({
    inProcess: true,
    models: options.model && [options.model.model],
    script: async (request, signal) => replies[replies.push(await stage.answer(request, signal)) - 1]!,
  });
  const maxRequests = options.maxRequests ?? MAX_REQUESTS + (Array.isArray(script) ? script.length : 0);
  const watchdog = new Watchdog({ timeout, maxRequests, isLive: !!stage.isLive });

  // A graph that throws takes its state with it, and a history that the model refuses is never sent.
  let latest: { sent: readonly unknown[]; reply?: BaseMessage; toolRunsBefore: number } | undefined;
  const handler: CallbackHandlerMethods & { awaitHandlers: true } = {
    awaitHandlers: true,
    handleChatModelStart: (_model, [sent]) =>
      watchdog.begin("model") ?? void (latest = { sent: [...sent!], toolRunsBefore: stage.toolRuns.runs.length }),
    handleLLMEnd({ generations }) {
      watchdog.finish("model");
      latest!.reply = (generations[0]?.[0] as ChatGeneration | undefined)?.message;
    },
    handleLLMError: () => watchdog.finish("model"),
  };
  const fetch: typeof fake.fetch = (...request) =>
    watchdog.begin("request") ?? fake.fetch(...request).finally(() => watchdog.finish("request"));
  const settings = { ...fake.settings, configuration: { baseURL: fake.url, fetch } };

  let givenLength = 0;
  const run = async () => {
    const model = modelFor(options, stage, settings, handler);
    const tools = ownTools.map((tool) => (isTool(tool) ? stage.toolRuns.watch(tool, watchdog) : (tool as never)));
    for (const followUp of [undefined, ...followUps]) {
      if (followUp !== undefined) messages = [...messages, new HumanMessage(followUp)];
      givenLength = messages.length;
      messages = await callLoop(loop, model, [...tools], messages, settings);
    }
    return endingOf(messages, tools);
  };
  let thrown: unknown;
  const ending = await Promise.race([
    run().catch((error: unknown) => endingOfThrow((thrown = error))),
    watchdog.ending,
  ]);
  watchdog.stop();
  await fake.close();

  if (ending.type !== "answer" && ending.type !== "no_answer") {
    const { sent = fake.requests.at(-1)?.messages ?? [], reply } = latest ?? {};
    const problems = reply || sent.length === 0 ? [] : checkMessages(sent);
    if (problems.length > 0) ending.problems = problems;
    // If a tool ran after the reply, the loop has used that reply. Otherwise we have seen no sign of it.
    const wasUsed = reply && stage.toolRuns.runs.length > latest!.toolRunsBefore;
    const hasOwnHistory = thrown instanceof ToolLoopError && thrown.messages.length > 0;
    messages = hasOwnHistory
      ? (thrown as ToolLoopError).messages
      : reached(messages, givenLength, wasUsed ? [...sent, reply] : sent);
  }
  const usedOwnClient = fake.requests.length > 0 && !latest;
  const toolRuns = stage.toolRuns.runs.map((toolRun) => ({ ...toolRun }));
  return {
    messages: [...messages],
    requests: [...fake.requests],
    replies: [...replies],
    toolRuns,
    ending,
    ...(usedOwnClient && { usedOwnClient }),
  };
}

/** How far a loop got: its array, if it appended to that. Otherwise it has a history of its own, which we saw it send. */
function reached(input: readonly unknown[], givenLength: number, sent: readonly unknown[]): BaseMessage[] {
  const readable = (list: readonly unknown[]) =>
    list.map((message) => {
      try {
        return toMessage(message);
      } catch {
        return toMessage({ role: "not a message", content: reasonOf(message) });
      }
    });
  const [own, asked] = [readable(input), readable(sent)];
  // A system prompt that the loop adds to each request is no part of its conversation.
  const start = own[0]?.type === "system" ? 0 : asked.findIndex(({ type }) => type !== "system");
  return own.length === givenLength && asked.length - start > own.length ? asked.slice(start) : own;
}

// The forms that a user's loop may have, and the conversation that each gives back.

export type AnyLoop = NonNullable<CompareOptions["manual"]>;

class NotMessages extends Error {}

function start(loop: AnyLoop, ...args: Parameters<Loop>): unknown {
  const [model, tools, messages] = args;
  const takesOptions = Object.hasOwn(loop, TAKES_OPTIONS);
  return takesOptions ? (loop as typeof runManual)({ model, tools, messages }) : (loop as Loop)(...args);
}

async function callLoop(loop: AnyLoop, ...args: Parameters<Loop>): Promise<BaseMessage[]> {
  const messages = args[2];
  const given = messages.length;
  let returned: unknown = await start(loop, ...args);

  const { invoke, compile } = asRecord(returned);
  if (typeof invoke === "function") returned = await invoke.call(returned, { messages });
  const list = Array.isArray(returned) ? returned : asRecord(returned).messages;
  if (Array.isArray(list)) return list.map(toMessage);
  // A loop may append to the array that it was given, and return its answer or nothing.
  if (messages.length > given) return messages.map(toMessage);

  const isStream = Symbol.asyncIterator in asRecord(returned);
  const what = compile ? "a graph that is not compiled" : isStream ? "a stream" : excerpt(stableJson(returned), 80);
  throw new NotMessages(`It returned ${what}, and not the array of messages.`);
}
