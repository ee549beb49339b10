import { AIMessage } from "@langchain/core/messages";
import { refusalOf } from "../loops/plan-calls.js";
import { latestRound } from "../messages/history.js";
import { asRecord, asString } from "../support/json.js";
import type { Plan } from "./approval.js";
import type { State } from "./state.js";

/**
 * A version 1 thread that stopped at `tools` stored that node's input: the state, with the ids that
 * were refused, and with a reply of one batch. A call that must not run was addressed to "refuse call".
 */
export function fromVersion1(input: State & { refused?: string[] }): State | undefined {
  const { refused, ...state } = input;
  if (!refused) return undefined;
  const { reply, calls } = latestRound(state.messages);
  const verdicts: Plan["verdicts"] = refused.map((id) => [id, refusalOf(false)!]);
  const restored = calls.map(({ id, name, args }) => {
    if (name !== "refuse call") return { id, name, args: asRecord(args) };
    verdicts.push([id, asString(asRecord(args).reason)]);
    return { id, name: asString(asRecord(args).name), args: {} };
  });
  const { id, content, additional_kwargs } = reply!;
  const batch = new AIMessage({ id, content, additional_kwargs, tool_calls: restored });
  return {
    ...state,
    messages: state.messages.map((message) => (message === reply ? batch : message)),
    plan: { approvedReply: id, verdicts },
  };
}
