// What a thread stores. The names and meanings of these channels are part of the stored format.
import type { BaseMessage } from "@langchain/core/messages";
import { v4 as randomId, v5 } from "@langchain/core/utils/uuid";
import { Annotation, DeltaChannel, type Messages, messagesDeltaReducer } from "@langchain/langgraph";
import { copyMessage } from "../messages/build.js";
import { type Fields, stableJson } from "../support/json.js";
import type { Guard } from "../tools/guard.js";
import type { Lock } from "./lock.js";
import type { UserState } from "./user-state.js";

/** What was shown and decided about the calls of one reply. Lists of pairs, since a call's id may be any text. */
export interface Plan {
  /** The reply's fingerprint. If a call was edited since, the plan does not apply. */
  reply?: string;
  /** Arguments that the schema has changed. A default may be random, and must not change once it was shown. */
  args?: [id: string, pinned: Pinned][];
  /** True, or what the model is told. */
  verdicts?: [id: string, verdict: true | string][];
  /** The calls for which the function `approve` returned "interrupt". */
  forPerson?: string[];
  /** From a version 1 thread, which stored only refusals: the id of a reply whose other calls were approved. */
  approvedReply?: string;
}

/** What a thread cannot hold, such as a Date from a transform, is parsed again and must come out the same. */
export type Pinned = { value: unknown } | { fingerprint: string };

export const applyMessages = (messages: BaseMessage[], update: Messages) => messagesDeltaReducer(messages, [update]);

const channels = () => ({
  messages: Annotation<BaseMessage[], Messages>({ reducer: applyMessages, default: () => [] }),
  /** Replies since the last question. */
  rounds: Annotation<number>({ reducer: (_, rounds) => rounds, default: () => 0 }),
  plan: Annotation<Plan>({ reducer: (_, plan) => plan, default: () => ({}) }),
  /** Ids of read-only calls that paused, and so must run without their neighbours. An empty update clears them. */
  alone: Annotation<string[]>({
    reducer: (ids, more) => (more.length > 0 ? [...ids, ...more] : []),
    default: () => [],
  }),
  /** The typed answer. */
  output: Annotation<unknown>(),
});

/** With `compact`, the whole history is stored again after this many changes. Opening a thread replays the rest. */
const CHANGES_PER_COPY = 500;

export function stateShape(userState?: UserState, compact = false) {
  const own = channels();
  const changesOnly = compact && {
    messages: new DeltaChannel(messagesDeltaReducer, { snapshotFrequency: CHANGES_PER_COPY }),
  };
  return Annotation.Root({ ...userState?.channels, ...own, ...changesOnly } as typeof own);
}

export type StateShape = ReturnType<typeof stateShape>;
export type State = StateShape["State"];

/** What one run knows about its thread. None of it is stored. */
export interface ThreadScope {
  /** A subgraph has none, since the thread is its parent's. */
  lock?: Lock | undefined;
  /** Each step is stored before the next one starts. */
  isSync?: boolean;
  /** The value that this run was resumed with: `bare`, or under the id of an interrupt. */
  resume?: { bare?: unknown; byId?: Fields | undefined } | undefined;
  /** The latest reply came in this run, so no other run can have started its calls. */
  isReplyNew?: boolean;
}

export interface ThreadRun extends Guard {
  /** `approve: "interrupt"`: the verdict comes with a resume. */
  pausesForVerdict?: boolean;
  userState?: UserState | undefined;
  thread: ThreadScope;
}

// Threads store fingerprints, so neither this number nor the text that is hashed may change.
const NAMESPACE = "6f1c0c5e-6a0b-4d0e-9a53-0d6f3b7e2c41";

/** A UUID that is the same for the same values. */
export const fingerprint = (...values: unknown[]): string => v5(stableJson(values), NAMESPACE);

/** LangGraph's reducer drops a message whose id repeats, and cannot remove one that has none. */
export function withDistinctIds(messages: BaseMessage[]): BaseMessage[] {
  const seen = new Set<string>();
  return messages.map((message) => {
    const distinct = message.id && !seen.has(message.id) ? message : copyMessage(message, { id: randomId() });
    seen.add(distinct.id!);
    return distinct;
  });
}
