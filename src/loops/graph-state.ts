import { AIMessage, type BaseMessage, RemoveMessage, type ToolCall } from "@langchain/core/messages";
import { Annotation, Command, MessagesAnnotation, REMOVE_ALL_MESSAGES } from "@langchain/langgraph";
import { randomUUID } from "node:crypto";
import { errorResult, withMessageId } from "../messages/build.js";
import { checkTurns } from "../messages/check.js";
import { type Call, normalize, normalizeAll } from "../messages/normal.js";
import { repairMessages } from "../messages/repair.js";
import type { CommandLike } from "../tools/guard.js";

/** Checkpoints store these channels, so their names and meanings are part of the public format. */
export const LoopState = Annotation.Root({
  ...MessagesAnnotation.spec,
  /** Rounds of calls since the last question. */
  rounds: Annotation<number>,
  /** Ids of the calls of the latest reply that were not approved. */
  refused: Annotation<string[]>,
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

/** A call that its Command leaves open would be run again, so one result is added if none is there. */
export function answeringCommand(returned: CommandLike, call: ToolCall): Command {
  const command = returned as Command;
  if (command.graph === Command.PARENT) return command;
  const update: Record<string, unknown> = Object.fromEntries(command._updateAsTuples());
  const messages = [update.messages ?? []].flat();
  if (normalizeAll(messages).some((turn) => turn.callId === call.id)) return command;
  const result = errorResult(call, "The tool ran, but its Command held no ToolMessage for this call.");
  return new Command({ goto: command.goto, update: { ...update, messages: [result, ...messages] } });
}
