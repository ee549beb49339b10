import type { BaseMessage } from "@langchain/core/messages";
import { requireSendable } from "../messages/check.js";
import { type Turn, normalizeAll } from "../messages/normal.js";
import { withUnusableCallsAnswered } from "../messages/repair.js";
import { toWire } from "../messages/wire.js";
import type { Fields } from "../support/json.js";
import { isThinking, toolNames } from "./request-body.js";
import { requireToolNames } from "./tool-names.js";

/** The body of a request that DeepSeek accepts, or an error that says why there is none. */
export function encodeRequest(params: Fields, messages: BaseMessage[]): { body: string; turns: Turn[] } {
  const tools = toolNames(params);
  requireToolNames(tools);
  const history = withUnusableCallsAnswered(messages);
  const turns = normalizeAll(history);
  requireSendable(turns);

  const withReasoning = tools.length > 0 && isThinking(params);
  const request = { ...params, messages: turns.map((turn) => toWire(turn, withReasoning)) };
  const json = JSON.stringify(request);
  return { body: json.includes("\\ud") ? JSON.stringify(request, wellFormed) : json, turns };
}

// DeepSeek refuses half a surrogate pair, which a careless slice() leaves behind.
const wellFormed = (_key: string, value: unknown) => (typeof value === "string" ? value.toWellFormed() : value);
