import type { WireMessage } from "../deepseek/api-types.js";
import { excerpt, isRecord, tryParse } from "../support/json.js";
import { NOT_JSON, findJsonFault } from "./arguments.js";
import { type Reads, convertContent } from "./content.js";
import { MODEL_TEXTS } from "./model-texts.js";
import type { Call, Turn } from "./normal.js";

/** `withReasoning`: give an assistant message that has no reasoning an empty one. */
export function toWire(turn: Turn, withReasoning = false, reads?: Reads): WireMessage {
  const { role, name, calls } = turn;
  const message: WireMessage = { role, content: convertContent(turn, reads).content };
  // DeepSeek has no such field, so the model reads a refusal only as content.
  if (turn.refusal && !turn.text.includes(turn.refusal)) {
    message.content = [message.content as string, turn.refusal].filter(Boolean).join("\n");
  }
  if (name) message.name = name;
  if (role === "tool") message.tool_call_id = turn.callId;
  if (role === "assistant" && (withReasoning || turn.reasoning)) {
    message.reasoning_content = turn.reasoning ?? "";
  }
  if (calls.length > 0) {
    message.tool_calls = calls.map((call) => ({
      id: call.id,
      type: "function",
      function: { name: call.name, arguments: argumentsOf(call) },
    }));
  }
  return turn.extras ? { ...message, ...turn.extras } : message;
}

function argumentsOf({ args }: Call): string {
  if (typeof args !== "string") return JSON.stringify(args);
  // DeepSeek may refuse malformed arguments in a history. The call's result quotes them.
  return isRecord(tryParse(args)) ? args : "{}";
}

const QUOTED = 1000;
const AROUND_FAULT = 80;

/** What the model is told about a call whose arguments cannot be used. */
export function explainBadArguments({ args, error }: Call & { error: string }): string {
  const told = MODEL_TEXTS.unusableArguments(error, excerpt(args, QUOTED));
  const at = error === NOT_JSON && args.length > QUOTED ? findJsonFault(args) : 0;
  if (at < QUOTED) return told;
  const before = args.slice(at - AROUND_FAULT, at).toWellFormed();
  if (at >= args.length) return `${told}\n${MODEL_TEXTS.argumentsEndEarly(at, before)}`;
  const around = before + excerpt(args.slice(at), AROUND_FAULT);
  return `${told}\n${MODEL_TEXTS.argumentsFault(String.fromCodePoint(args.codePointAt(at)!), at + 1, around)}`;
}
