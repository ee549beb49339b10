import type { BaseMessage } from "@langchain/core/messages";
import { requireSendable } from "../messages/check.js";
import { type Turn, normalizeAll } from "../messages/normal.js";
import { withUnusableCallsAnswered } from "../messages/repair.js";
import { type WireMessage, toWire } from "../messages/wire.js";
import type { Fields } from "../support/json.js";
import { isThinking, toolNames } from "./request-body.js";
import { requireToolNames } from "./tool-names.js";

/** The bytes of a request that DeepSeek accepts, or an error that says why there is none. */
export function encodeRequest(params: Fields, messages: BaseMessage[]): { body: Buffer; turns: Turn[] } {
  const tools = toolNames(params);
  requireToolNames(tools);
  const history = withUnusableCallsAnswered(messages);
  const turns = normalizeAll(history);
  requireSendable(turns);

  const withReasoning = tools.length > 0 && isThinking(params);
  const pieces = history.map((message, index) => encode(message, toWire(turns[index]!, withReasoning)));
  pieces[0] = pieces[0]!.subarray(1);
  const head = Buffer.from(`${JSON.stringify(params).slice(0, -1)},"messages":[`);
  return { body: Buffer.concat([head, ...pieces, Buffer.from("]}")]), turns };
}

// Every round sends the whole history again. Bytes are reused only while the message still says
// the same, so a caller may edit it. Comparing a string with itself costs nothing.
const encoded = new WeakMap<BaseMessage, { wire: WireMessage; bytes: Buffer }>();

/** A message's JSON, after a comma. */
function encode(message: BaseMessage, wire: WireMessage): Buffer {
  const known = encoded.get(message);
  if (known && isSame(known.wire, wire)) return known.bytes;
  const json = JSON.stringify(wire);
  const bytes = Buffer.from(`,${json.includes("\\ud") ? JSON.stringify(wire, wellFormed) : json}`);
  // Parts belong to the caller, and could change under the copy that we would compare with.
  if (!Array.isArray(wire.content)) encoded.set(message, { wire, bytes });
  return bytes;
}

// DeepSeek refuses half a surrogate pair, which a careless slice() leaves behind.
const wellFormed = (_key: string, value: unknown) => (typeof value === "string" ? value.toWellFormed() : value);

function isSame(a: unknown, b: unknown): boolean {
  if (a === b) return true;
  if (typeof a !== "object" || typeof b !== "object" || !a || !b) return false;
  const keys = Object.keys(a);
  return keys.length === Object.keys(b).length && keys.every((key) => isSame((a as Fields)[key], (b as Fields)[key]));
}
