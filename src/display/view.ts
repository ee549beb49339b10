// The one view of a conversation. The terminal, the notebook, the page and the site all draw it.
// It is plain data, so it can be posted from a worker. Its text is not escaped: that is the drawer's job.
import { type Call, normalizeAll } from "../messages/normal.js";
import { CallNumbers, pairCalls } from "../messages/pairing.js";
import { asRecord, asString, excerpt, isExactJson, layOutJson, stableJson } from "../support/json.js";

export interface CallView {
  id: string;
  /** "#1", as in a snapshot. */
  label: string;
  name: string;
  /** The call as code would make it: `multiply(3, 2)`. */
  code: string;
  /** False when its arguments could not be read. */
  usable: boolean;
  /** The indexes of the message that asks, and of the one that answers, if any does. */
  askedAt: number;
  answeredAt: number | undefined;
}

export interface ResultView {
  callId: string;
  label: string;
  /** The call that has this id. If its `answeredAt` is another message, this result is one too many. */
  call: CallView | undefined;
  failed: boolean;
}

export interface MessageView {
  index: number;
  /** "system", "user", "assistant" or "tool"; any other role as it came. */
  role: string;
  /** Content that is not text is named in brackets, on a line of its own. A JSON result is laid out as in a snapshot. */
  text: string;
  reasoning: string;
  calls: CallView[];
  /** Set when the role is "tool". */
  result: ResultView | undefined;
}

/** `multiply(3, 2)` for the arguments a and b, else with the names of the arguments. */
export function describeCall({ name, args }: Pick<Call, "name" | "args">): string {
  if (typeof args === "string") return `${name}(${args})`;
  const isPair = Object.keys(args).join() === "a,b";
  const values = Object.entries(args).map(([key, value]) => (isPair ? "" : `${key}: `) + stableJson(value));
  return `${name}(${values.join(", ")})`;
}

function describePart(part: unknown): string {
  const { type, ...rest } = asRecord(part);
  if (type === "text" && typeof rest.text === "string") return rest.text;
  // An image can be megabytes of base64.
  const json = JSON.stringify(rest, (_, value: unknown) => (typeof value === "string" ? excerpt(value, 200) : value));
  return `[${asString(type)} ${json}]`;
}

/** Takes messages in any form that `formatMessages` takes. */
export function viewConversation(messages: readonly unknown[]): MessageView[] {
  const turns = normalizeAll(messages);
  const { pairs } = pairCalls(turns);
  const numbers = new CallNumbers();
  const answered = new Map<number | undefined, CallView>();
  const latest = new Map<string, CallView>();
  let next = 0;

  const viewCall = (call: Call): CallView => {
    const { asked: askedAt, answered: answeredAt } = pairs[next++]!;
    const { id, name, error } = call;
    const view = { id, label: numbers.label(id), name, code: describeCall(call), usable: !error, askedAt, answeredAt };
    answered.set(answeredAt, view);
    latest.set(id, view);
    return view;
  };

  return turns.map(({ role, text, parts, reasoning = "", calls, callId, failed }, index) => ({
    index,
    role,
    text: parts
      ? parts.map(describePart).join("\n")
      : (role === "tool" && isExactJson(text) && layOutJson(text)?.join("\n")) || text,
    reasoning,
    calls: calls.map(viewCall),
    result:
      role === "tool"
        ? { callId, label: numbers.label(callId), call: answered.get(index) ?? latest.get(callId), failed }
        : undefined,
  }));
}
