import { AIMessage, type BaseMessage, RemoveMessage, type ToolCall } from "@langchain/core/messages";
import { Annotation, type Messages, REMOVE_ALL_MESSAGES, messagesStateReducer } from "@langchain/langgraph";
import { randomUUID } from "node:crypto";
import { toMessage, withMessageId } from "../messages/build.js";
import { checkTurns } from "../messages/check.js";
import { type Call, normalize, normalizeAll } from "../messages/normal.js";
import { repairMessages } from "../messages/repair.js";
import { asRecord } from "../support/json.js";

/** Checkpoints store these channels, so their names and meanings are part of the public format. */
export const LoopState = Annotation.Root({
  messages: Annotation<BaseMessage[], Messages>({
    // LangGraph's own reading of a reply in the API's format drops its reasoning and rounds its numbers.
    reducer: (left, right) =>
      messagesStateReducer(
        left,
        [right].flat().map((each) => (asRecord(each).role === "assistant" ? toMessage(each) : each)) as Messages,
      ),
    default: () => [],
  }),
  /** Rounds of calls since the last question. */
  rounds: Annotation<number>,
  /** Ids of the calls of the latest reply that were not approved. */
  refused: Annotation<string[]>,
  /** Ids of its calls that paused, and so need a step each. An empty update clears them. */
  alone: Annotation<string[]>({
    reducer: (ids, more) => (more.length > 0 ? [...ids, ...more] : []),
    default: () => [],
  }),
});
export type State = typeof LoopState.State;

const latestReply = (messages: BaseMessage[]) => messages.findLastIndex((message) => message.type === "ai");

/** The calls of the latest reply that have no result yet. */
export function openCalls({ messages }: State): Call[] {
  const [reply, ...later] = normalizeAll(messages.slice(latestReply(messages)));
  const answered = new Set(later.map((turn) => turn.callId));
  return reply!.calls.filter((call) => !answered.has(call.id));
}

/** ToolNode runs every call of the latest reply, so it is shown a reply that holds one batch. */
export function narrowedTo(batch: ToolCall[], state: State): State {
  const index = latestReply(state.messages);
  const { id, content, additional_kwargs } = state.messages[index]!;
  const reply = new AIMessage({ id, content: normalize(["ai", content]).text, tool_calls: batch });
  reply.additional_kwargs = additional_kwargs;
  return { ...state, messages: state.messages.with(index, reply) };
}

/** A new question during a pause, or after a crash, leaves calls open. Closes them. */
export function closeOpenCalls(messages: BaseMessage[]): BaseMessage[] {
  const problems = checkTurns(normalizeAll(messages));
  const onlyOpenCalls = problems.length > 0 && problems.every(({ rule }) => rule === "missing_result");
  return onlyOpenCalls ? repairMessages(messages).messages : messages;
}

/** The update that turns the state's messages into `history` and then `reply`. */
export function appended(state: State, history: BaseMessage[], reply: BaseMessage): BaseMessage[] {
  const isTaken = history.some((message) => message.id === reply.id);
  const added = isTaken ? withMessageId(reply, randomUUID()) : reply;
  return history === state.messages ? [added] : [new RemoveMessage({ id: REMOVE_ALL_MESSAGES }), ...history, added];
}

/** The reducer writes ids into messages that lack one, and drops a message whose id repeats. */
export function withDistinctIds(messages: BaseMessage[]): BaseMessage[] {
  const seen = new Set<string>();
  return messages.map((message) => {
    const distinct = message.id && !seen.has(message.id) ? message : withMessageId(message, randomUUID());
    seen.add(distinct.id!);
    return distinct;
  });
}
