import { type AIMessage, type BaseMessage, RemoveMessage, type ToolMessage } from "@langchain/core/messages";
import { v4 as randomId, v5 } from "@langchain/core/utils/uuid";
import { Annotation, DeltaChannel, type Messages, messagesDeltaReducer } from "@langchain/langgraph";
import type { GraphRun } from "../loops/graph-steps.js";
import { isReminder } from "../loops/typed-answer.js";
import { withMessageId } from "../messages/build.js";
import { checkTurns } from "../messages/check.js";
import { normalizeAll } from "../messages/normal.js";
import { repairMessages } from "../messages/repair.js";
import { stableJson } from "../support/json.js";
import { type Plan, draftPlan } from "./approval.js";

// A delta channel stores each change once, and its whole value after this many. Opening a thread replays the rest.
const snapshotFrequency = 250;

/** Checkpoints store these channels, so their names and meanings are part of the public format. */
export const CHANNELS = {
  messages: new DeltaChannel<BaseMessage[], Messages>(messagesDeltaReducer, { snapshotFrequency }),
  /** Replies since the last question. */
  rounds: Annotation<number>({ reducer: (_, rounds) => rounds, default: () => 0 }),
  /** What was shown and decided about the calls of the latest reply. */
  plan: new DeltaChannel<Plan, Plan>((plan, plans) => plans.at(-1) ?? plan, {
    snapshotFrequency,
    initialValueFactory: () => ({}),
  }),
  /** Ids of its calls that paused, and so need a step each. An empty update clears them. */
  alone: Annotation<string[]>({
    reducer: (ids, more) => (more.length > 0 ? [...ids, ...more] : []),
    default: () => [],
  }),
  /** The typed answer. */
  output: Annotation<unknown>(),
};
export const LoopState = Annotation.Root(CHANNELS);
export type StateShape = typeof LoopState;
export type State = StateShape["State"];

/** The same for every run of a call, so a result that two runs write is stored once. */
export const resultId = (reply: BaseMessage | undefined, callId: string) => `${reply?.id}:${callId}`;

/** A new question during a pause or after a crash leaves calls open, and a Command can add messages among results. */
export function withCallsClosed(messages: BaseMessage[]): BaseMessage[] {
  if (messages.every((message, index) => resultsFollow(message, messages, index))) return messages;
  const onlyOpenCalls = checkTurns(normalizeAll(messages)).every(({ rule }) => rule === "missing_result");
  if (!onlyOpenCalls) return messages;
  let reply: BaseMessage | undefined;
  return repairMessages(messages).messages.map((message) => {
    if (message.type === "ai") reply = message;
    return message.id ? message : withMessageId(message, resultId(reply, (message as ToolMessage).tool_call_id));
  });
}

function resultsFollow(message: BaseMessage, messages: BaseMessage[], index: number): boolean {
  const { tool_calls: valid = [], invalid_tool_calls: invalid = [] } = message as AIMessage;
  for (let count = valid.length + invalid.length; count > 0; count--) {
    if (messages[index + count]?.type !== "tool") return false;
  }
  return true;
}

const isSameTurn = (last: BaseMessage | undefined) => last?.type === "tool" || isReminder(last);

/** The update that turns the state's messages into `history` and then `reply`, and begins a round. */
export async function beginRound(run: GraphRun, state: State, history: BaseMessage[], reply: BaseMessage) {
  const firstChange =
    history === state.messages ? -1 : history.findIndex((each, index) => each !== state.messages[index]);
  const from = firstChange < 0 ? history.length : firstChange;
  const removed = state.messages.slice(from).map(({ id }) => new RemoveMessage({ id: id! }));
  const plan = await draftPlan(run, reply);
  return {
    messages: [...removed, ...history.slice(from), reply],
    rounds: isSameTurn(state.messages.at(-1)) ? state.rounds + 1 : 1,
    ...(plan && { plan }),
    ...(state.alone.length > 0 && { alone: [] }),
    ...(state.output !== undefined && { output: undefined }),
  };
}

/** The reducer writes ids into messages that lack one, and drops a message whose id repeats. */
export function withDistinctIds(messages: BaseMessage[]): BaseMessage[] {
  const seen = new Set<string>();
  return messages.map((message) => {
    const distinct = message.id && !seen.has(message.id) ? message : withMessageId(message, randomId());
    seen.add(distinct.id!);
    return distinct;
  });
}

// Threads store these, so neither this number nor the text that is hashed may change.
const NAMESPACE = "6f1c0c5e-6a0b-4d0e-9a53-0d6f3b7e2c41";

/** A UUID that is the same for the same values. */
export const fingerprint = (...values: unknown[]): string => v5(stableJson(values), NAMESPACE);
