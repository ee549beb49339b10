import type { BaseMessage, BaseMessageLike } from "@langchain/core/messages";
import type { ChatDeepSeek } from "@langchain/deepseek";
import type { Problem } from "../messages/check.js";
import type { Mask } from "../messages/mask.js";
import type { SafeChatDeepSeek } from "../model/safe-chat-deepseek.js";
import type { FakeRequest, Step } from "../offline/script.js";
import type { FakeDeepSeek, FakeOptions } from "../offline/server.js";
import type { ServerTool, Tool } from "../steps/tools.js";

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
  messages: string | readonly (BaseMessageLike | object)[];
  /** More questions. Each is added to what the loop returned, and the loop is called again. */
  followUps?: readonly string[];
  /** The replies, as for `startFakeDeepSeek`. With neither this nor `model`, the practice model answers. */
  script?: FakeOptions["script"];
  /** A real model. The first loop asks it, and the second gets the same replies. */
  model?: ChatDeepSeek;
  /** Values that may differ between the loops: `["uuid", "time", /ORD-\d+/]`. */
  mask?: readonly Mask[];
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
}

export interface Difference {
  in: "messages" | "requests" | "tools" | "ending";
  /** The message, request or tool run at which they part. */
  index?: number;
  manual: string;
  graph: string;
  /** Names the `mask` with which there would be no difference, if there is one. */
  advice?: string;
}

export interface Sides<Message = BaseMessage> {
  manual: Side<Message>;
  graph: Side<Message>;
  difference: Difference | null;
}

/** `console.log` prints it, and a notebook draws it. */
export interface Comparison extends Sides {
  toString(): string;
  /** One page that loads nothing. */
  toHtml(): string;
}
