import { forcesTool } from "../../deepseek/api-types.js";
import { findFault } from "../../deepseek/finish.js";
import { ANSWER_TOOL } from "../../messages/model-texts.js";
import { normalize } from "../../messages/normal.js";
import { type Fields, asRecord } from "../../support/json.js";
import type { ScriptedError, ScriptedReply } from "../fake-server/script.js";

export type RecordedReply = ScriptedReply | ScriptedError;

export interface RecordedRequest extends Fields {
  messages: unknown[];
}

/** A request that was passed on. It has no reply if its client left first. */
export interface RecordedExchange {
  request: RecordedRequest;
  reply?: RecordedReply;
}

/** An exchange from a file. */
export interface StoredExchange {
  /** The number of messages in its request. */
  size: number;
  /** Made when it is needed, since all requests together are far larger than their conversation. */
  request(received?: Fields): RecordedRequest;
  reply: RecordedReply;
}

export interface Recording {
  exchanges: StoredExchange[];
  /** The kinds of placeholder in it. */
  masked: string[];
  /** The test file that made it, from the recording's folder. */
  testFile?: string;
}

// The recorder cannot see whether its test passed. It can see how each conversation ended.

export const FAILED = "a request that failed";

const unanswered = (calls: readonly { name: string }[]) =>
  `a call to ${calls.map(({ name }) => name).join(", ")} that got no result`;

function endOf(request: RecordedExchange["request"], reply: RecordedReply | undefined): string | undefined {
  if (!reply || "error" in reply) return FAILED;
  const { finishReason = "stop", text = "", calls = [] } = reply;
  const withoutArguments = calls.map(({ id = "", name }) => ({ id, name, args: {} }));
  if (findFault(finishReason, text, withoutArguments)) return FAILED;
  // Structured output is a call that nobody answers.
  const isOutput = forcesTool(request) || calls.some(({ name }) => name === ANSWER_TOOL);
  return calls.length === 0 || isOutput ? undefined : unanswered(calls);
}

/** How each conversation ended that did not reach an answer. */
export function looseEnds(exchanges: Iterable<RecordedExchange>): string[] {
  const open: { place: string; end: string }[] = [];
  const close = (isIt: (each: (typeof open)[number]) => boolean) => {
    const index = open.findLastIndex(isIt);
    if (index >= 0) open.splice(index, 1);
    return index >= 0;
  };
  for (const { request, reply } of exchanges) {
    const { messages } = request;
    const place = `${messages.length} ${JSON.stringify(messages.at(-1))}`;
    const asked = messages.findLast((message) => asRecord(message).role === "assistant");
    // A request is either a retry, or it brings the results of the calls before it.
    if (!close((each) => each.place === place) && asked) close(({ end }) => end === unanswered(normalize(asked).calls));
    const end = endOf(request, reply);
    if (end) open.push({ place, end });
  }
  return open.map(({ end }) => end);
}
