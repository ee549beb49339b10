import type { BaseMessage } from "@langchain/core/messages";
import type { ChatDeepSeek } from "@langchain/deepseek";
import type { SafeChatDeepSeek } from "../../deepseek/safe-chat-deepseek.js";
import type { MessageInput } from "../../loops/options.js";
import type { Problem } from "../../messages/check.js";
import type { ServerTool, Tool } from "../../tools/guard.js";
import type { FakeRequest, Step } from "../fake-server/script.js";
import type { FakeDeepSeek, FakeOptions } from "../fake-server/server.js";
import type { Mask } from "../snapshots/mask.js";

/**
 * Returns the whole conversation, an object with `messages`, or a compiled graph, which is then run.
 * `settings` is for a loop that makes a client of its own.
 */
export type Loop = (
  model: SafeChatDeepSeek,
  tools: Tool[],
  messages: BaseMessage[],
  settings: FakeDeepSeek["settings"],
) => unknown;

/** `runManual` or `runGraph` itself. */
type OurLoop = (options: never) => Promise<{ answer: string }>;

type Tools = readonly (Tool | ServerTool)[];

export interface CompareOptions {
  /** It runs first. Default: `runManual`. */
  manual?: Loop | OurLoop;
  /** Default: `runGraph`. */
  graph?: Loop | OurLoop;
  /** A tool with effects runs once, for both loops. A function gives each loop tools of its own, which all run. */
  tools: Tools | (() => Tools | Promise<Tools>);
  /** A question, or a history. Each loop gets a copy. */
  messages: string | readonly MessageInput[];
  /** More questions. Each is added to what the loop returned, and the loop is called again. */
  followUps?: readonly string[];
  /** The replies, as for `startFakeDeepSeek`. With neither this nor `model`, the practice model answers. */
  script?: FakeOptions["script"];
  /** A real model. The first loop asks it, and the second gets the same replies. */
  model?: ChatDeepSeek;
  /** The replies come from this recording. If it is missing and a key is set, it is recorded. */
  recording?: string;
  /** Values that may differ between the loops: `[{ key: "createdAt" }, "uuid", /ORD-\d+/]`. */
  mask?: readonly Mask[];
  /** True for a difference that you know and accept. It gets the whole texts, which `differences` may shorten. */
  ignore?: (difference: Difference) => boolean;
  /** Milliseconds that a loop may make no progress. Default: 3,000, or 30,000 while it waits for a tool or a script. */
  timeout?: number;
  /** A loop that asks more often never ends. Default: 120, or more for a longer script. */
  maxRequests?: number;
}

export interface ToolRun {
  /** The call's id; "" when the loop passed only the arguments. */
  id: string;
  name: string;
  /** As JSON. */
  args: string;
  /** The `context` that the tool got, as JSON, if it got any. */
  context?: string;
  /** What it returned, if that was a string. */
  output?: string;
  /** Milliseconds on a clock that goes only while a tool runs. `end` is null for a tool that never returned. */
  start: number;
  end: number | null;
  /** It started while an earlier run was waiting for something. */
  together: boolean;
  /** The tool did not run: the loop got the outcome of an earlier run. */
  reused: boolean;
}

export interface Ending {
  /** An "error" is a ToolLoopError, and a "crash" is anything else that was thrown. */
  type: "answer" | "no_answer" | "error" | "crash" | "never_ends";
  text: string;
  /** An error's code, "not_messages" for a wrong return value, or "too_many_steps", "stalled" or "blocked". */
  code?: string;
  /** After a throw: what was wrong with the last history that the loop tried to send. */
  problems?: Problem[];
}

/** What one loop did. */
export interface Side<Message = BaseMessage> {
  messages: Message[];
  requests: FakeRequest[];
  /** The reply to each request that the server did not refuse. */
  replies: Step[];
  /** In the order in which they started. */
  toolRuns: ToolRun[];
  ending: Ending;
  /** It sent its requests through a client of its own, and not through the model that it was given. */
  usedOwnClient?: true;
}

export interface Difference {
  in: "messages" | "requests" | "tools" | "ending";
  /** The message, request or tool run at which they part. */
  index?: number;
  manual: string;
  graph: string;
  /** Names the `mask` with which there would be no difference, if there is one. */
  advice?: string;
  /** The option `ignore` accepted it. */
  ignored?: true;
}

export interface Sides<Message = BaseMessage> {
  manual: Side<Message>;
  graph: Side<Message>;
  /** All of them: in messages, then in requests, in tool runs and in the ending. */
  differences: Difference[];
  /** The first that is not ignored. */
  difference: Difference | null;
}

/** `console.log` prints it, and a notebook draws it. */
export interface Comparison extends Sides {
  toString(): string;
  /** One page that loads nothing. */
  toHtml(): string;
}

/** For each fault that the grader knows, the guard that is missing. The ids are stable: programs may rely on them. */
export const GUARDS = {
  not_messages: "Return the whole array of messages: those that you were given, and all that you added.",
  tools_not_bound: "Offer the tools: call invoke on model.bindTools(tools), not on the model itself.",
  reply_not_kept: "Append the model's reply to the history before its results, and send the whole history each time.",
  missing_result:
    "Answer every call of a reply with a ToolMessage, a failed call too, and await them all before you ask again.",
  wrong_id: "Give each result the tool_call_id of its own call. tool.invoke(toolCall) does that for you.",
  swapped_ids:
    "Join each result to its call by tool_call_id, and not by the tool's name or by the order in which they finish.",
  wrong_result: "Send back what the tool returned, unchanged.",
  call_repeated: "Run each call once: take only the calls of the latest reply, and add one result for each.",
  calls_race: "Run calls with effects one at a time, in the model's order. Only read-only calls may run together.",
  stops_at_text: "Go on while a reply has tool_calls, even if it has text too. Do not test its content.",
  history_doubled:
    "Return only the new messages from a node. The state's reducer appends them, so returning the whole history doubles it.",
  limit_hidden: "At the round limit, throw an error. Do not return as if the last message were the answer.",
  stops_early: "Ask again after every round of results, until a reply has no calls.",
  answer_not_kept: "Append the final reply too. The user reads it, and the next question builds on it.",
  history_lost: "Send and return the whole history, with the earlier turns and not only the new messages.",
  dropped_reasoning:
    "Append the reply itself, and not a new message made from its content and calls, so that reasoning_content goes back.",
  limit_too_low: "Allow more rounds. A real task can need 15 or more; runManual allows 50.",
  no_round_limit: "Count the rounds, and stop with an error at a limit of at most 100.",
  tool_error: "Catch a tool's error, and send it to the model as that call's result.",
  unknown_tool: "Answer a call to an unknown tool with an error result, so that the model can choose again.",
  bad_arguments:
    "Catch the schema error of tool.invoke, and send it as the result, so that the model can correct itself.",
  invalid_call: "Answer each of a reply's invalid_tool_calls with an error result, and ask again.",
  failure_hidden: "Let the model's error reach the caller. Do not catch it and return as if all were well.",
  never_ends: "Return when a reply has no calls. Do not await a promise that may never settle.",
  crashed: "Fix the error that the loop throws.",
  wrong_answer: "Compare the messages with those of the graph, and look at the first difference.",
};

export type GradeVerdict = "right" | keyof typeof GUARDS;
