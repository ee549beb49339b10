import {
  type AIMessage,
  type BaseMessage,
  type ToolMessage,
  type UsageMetadata,
  mergeUsageMetadata,
} from "@langchain/core/messages";
import type { ToolLoopError } from "../errors.js";
import { setMessageId } from "../upstream.js";
import { copyMessage } from "./build.js";
import { checkTurns } from "./check.js";
import { ANSWER_TOOL, MODEL_TEXTS } from "./model-texts.js";
import { type Call, normalize, normalizeAll } from "./normal.js";
import { repairMessages } from "./repair.js";

/** The latest reply, and how far its calls have come. */
export interface Round {
  reply: BaseMessage | undefined;
  calls: Call[];
  /** Those that have no result yet. */
  open: Call[];
  /** The messages after the reply. */
  later: BaseMessage[];
}

export function latestRound(messages: readonly BaseMessage[]): Round {
  const index = messages.findLastIndex(({ type }) => type === "ai");
  const [reply, later] = [messages[index], messages.slice(index + 1)];
  const calls = reply ? normalize(reply).calls : [];
  const answered = new Set(later.map((message) => (message as ToolMessage).tool_call_id));
  return { reply, calls, open: calls.filter(({ id }) => !answered.has(id)), later };
}

/** The tokens of the last `rounds` replies. */
export function usageOf(messages: readonly BaseMessage[], rounds: number): UsageMetadata | undefined {
  let usage: UsageMetadata | undefined;
  for (let index = messages.length - 1; index >= 0 && rounds > 0; index--) {
    const { type, usage_metadata: used } = messages[index] as AIMessage;
    if (type !== "ai") continue;
    if (used) usage = mergeUsageMetadata(usage, used);
    rounds--;
  }
  return usage;
}

/** True for the message that asks for a typed answer again. It is not a new question. */
export const isReminder = (message: BaseMessage | undefined) =>
  message?.type === "human" && message.name === ANSWER_TOOL;

/** Stored in `response_metadata`, on messages that the server's content filter refused. */
const FILTERED = "refused_by_filter";

/** Marks what the request added after the latest reply. Results are at fault only if no reply began. */
export function markFiltered(messages: readonly BaseMessage[], error: ToolLoopError): BaseMessage[] {
  const start = messages.findLastIndex(({ type }) => type === "ai") + 1;
  const questions = messages.slice(start).filter((each) => each.type === "human" && !isReminder(each));
  const results = error.status === undefined ? [] : messages.slice(start).filter(({ type }) => type === "tool");
  const blamed = new Set(questions.length > 0 ? questions : results);
  return messages.map((each) =>
    blamed.has(each) ? copyMessage(each, { response_metadata: { ...each.response_metadata, [FILTERED]: true } }) : each,
  );
}

/** After a new question, what the filter refused is not sent again. It would get every later request refused. */
export function withoutFiltered(messages: BaseMessage[]): BaseMessage[] {
  const isMarked = (message: BaseMessage) => FILTERED in (message.response_metadata ?? {});
  if (!messages.some(isMarked)) return messages;
  const question = messages.findLastIndex((each) => each.type === "human" && !isReminder(each));
  return messages.flatMap((each, index) => {
    if (index >= question || !isMarked(each)) return each;
    return each.type === "tool" ? copyMessage(each, { content: MODEL_TEXTS.filteredResult }) : [];
  });
}

/** A new question during a pause or after a crash leaves calls open, and a Command can add messages among results. */
export function withCallsClosed(messages: BaseMessage[]): BaseMessage[] {
  if (messages.every((message, index) => resultsFollow(message, messages, index))) return messages;
  const onlyOpenCalls = checkTurns(normalizeAll(messages)).every(({ rule }) => rule === "missing_result");
  if (!onlyOpenCalls) return messages;
  let reply: BaseMessage | undefined;
  return repairMessages(messages).messages.map((message) => {
    if (message.type === "ai") reply = message;
    return message.id ? message : setResultId(message as ToolMessage, reply);
  });
}

function resultsFollow(message: BaseMessage, messages: BaseMessage[], index: number): boolean {
  const { tool_calls: valid = [], invalid_tool_calls: invalid = [] } = message as AIMessage;
  for (let count = valid.length + invalid.length; count > 0; count--) {
    if (messages[index + count]?.type !== "tool") return false;
  }
  return true;
}

/** A result's message id is the same in every run, so a result that is written twice is stored once. */
export function setResultId(result: ToolMessage, reply: BaseMessage | undefined): ToolMessage {
  setMessageId(result, `${reply?.id}:${result.tool_call_id}`);
  return result;
}
