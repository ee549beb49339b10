import type { ToolCall } from "@langchain/core/messages";
import type { Call } from "../messages/normal.js";
import { explainBadArguments } from "../messages/wire.js";
import { excerpt } from "../support/json.js";
import { findByName } from "../protocol/tool-names.js";
import { type Tool, isReadOnly } from "./wrap.js";

/**
 * The tool that answers each call which must not run. The model is never offered it, and the
 * space keeps its name apart from every real one.
 */
export const REFUSAL = "refuse call";

export type PlannedCall = ToolCall & { id: string };

export interface Planned {
  /** Addressed to the tool's exact name, or to REFUSAL with `{ name, reason }` as arguments. */
  call: PlannedCall;
  /** It has no effects, so it needs no approval and may run beside its neighbours. */
  harmless: boolean;
}

export function planCall(call: Call, tools: readonly Tool[], refused: readonly string[]): Planned {
  const { id, name } = call;
  const refuse = (reason: string): Planned => ({
    call: { type: "tool_call", id, name: REFUSAL, args: { name, reason } },
    harmless: true,
  });
  const tool = findByName(tools, name);
  if (!tool) {
    const offered = tools.map((each) => each.name).join(", ") || "none";
    return refuse(`There is no tool named "${excerpt(name)}". The tools are: ${offered}.`);
  }
  if (call.error !== undefined) return refuse(explainBadArguments(call));
  if (refused.includes(id)) return refuse("The call was not run: the user refused it.");
  return { call: { type: "tool_call", id, name: tool.name, args: call.args }, harmless: isReadOnly(tool) };
}

/** The calls in the model's order, as batches: harmless neighbours together, any other call alone. */
export function inBatches(planned: readonly Planned[], alone: readonly string[]): PlannedCall[][] {
  const batches: PlannedCall[][] = [];
  let isOpen = false;
  for (const { call, harmless } of planned) {
    const shares = harmless && !alone.includes(call.id);
    if (shares && isOpen) batches.at(-1)!.push(call);
    else batches.push([call]);
    isOpen = shares;
  }
  return batches;
}
