import {
  type AIMessage,
  type BaseMessage,
  type ToolMessage,
  type UsageMetadata,
  mergeUsageMetadata,
} from "@langchain/core/messages";
import { type Call, normalize } from "./normal.js";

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
