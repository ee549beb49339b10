// Reads what threads of versions 1 and 2 stored differently. LangGraph itself reads their channels.
import { AIMessage, type BaseMessage } from "@langchain/core/messages";
import type { BaseCheckpointSaver } from "@langchain/langgraph";
import { findByName } from "../deepseek/tool-names.js";
import { latestRound } from "../messages/history.js";
import { MODEL_TEXTS } from "../messages/model-texts.js";
import type { Call } from "../messages/normal.js";
import { asRecord, asString } from "../support/json.js";
import type { Guard } from "../tools/guard.js";
import { SideRecords } from "./lock.js";
import { type Plan, type State, fingerprint } from "./state.js";

/**
 * A version 1 thread that stopped at `tools` stored that node's input: the state, with the ids that
 * were refused, and with a reply of one batch. A call that must not run was addressed to "refuse call".
 */
export function fromVersion1(input: State & { refused?: string[] }): State | undefined {
  const { refused, ...state } = input;
  if (!refused) return undefined;
  const { reply, calls } = latestRound(state.messages);
  const verdicts: Plan["verdicts"] = refused.map((id) => [id, MODEL_TEXTS.refused()]);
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

/** Version 2 kept the records of all started calls in one namespace. They have the same keys as ours, but no outcome. */
export function readVersion2Call(saver: BaseCheckpointSaver, { config, tools }: Guard, reply: BaseMessage, call: Call) {
  const name = findByName(tools, call.name)?.name ?? call.name;
  const records = new SideRecords(saver, config.configurable?.thread_id, "started_calls");
  return records.read(fingerprint(reply.id, call.id, name, call.args));
}
