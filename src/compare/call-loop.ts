// The forms that a user's loop may have, and the conversation that each gives back.
import type { BaseMessage } from "@langchain/core/messages";
import { runGraph } from "../loops/graph/run-graph.js";
import { runManual } from "../loops/manual.js";
import { toMessage } from "../messages/build.js";
import { type Fields, asRecord, excerpt, stableJson } from "../support/json.js";
import type { CompareOptions, Loop } from "./types.js";

export type AnyLoop = NonNullable<CompareOptions["manual"]>;

export class NotMessages extends Error {}

// By its source too, since the command and a user's file each have their own copy of this package.
const OUR_SOURCE = /\bwithRun\d*\)?\(\s*"run(Manual|Graph)"|\brunLoop\)?\(options, \{ canPause/;
const isOurs = (loop: AnyLoop) => loop === runManual || loop === runGraph || OUR_SOURCE.test(String(loop));

function start(loop: AnyLoop, ...args: Parameters<Loop>): unknown {
  const [model, tools, messages] = args;
  return isOurs(loop) ? (loop as (options: Fields) => unknown)({ model, tools, messages }) : (loop as Loop)(...args);
}

export async function callLoop(loop: AnyLoop, ...args: Parameters<Loop>): Promise<BaseMessage[]> {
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
