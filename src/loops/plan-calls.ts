import type { BaseMessage } from "@langchain/core/messages";
import { normalize } from "../messages/normal.js";
import { checkCalls } from "../tools/arguments.js";
import { type Guard, type Planned, askApproval, cannotPause, hasEffects, refuseCall } from "../tools/guard.js";

/** Step 3: checks each call, asks for approval, and groups the calls by what may run together. */
export async function planCalls(
  guard: Guard,
  reply: BaseMessage,
  calls = normalize(reply).calls,
): Promise<Planned[][]> {
  const decided: Planned[] = [];
  for (const planned of await checkCalls(guard, reply, calls)) {
    const verdict = guard.approve && hasEffects(guard, planned) ? await askApproval(guard, planned) : true;
    if (verdict === undefined) throw cannotPause();
    decided.push(verdict === true ? planned : refuseCall(planned.call, verdict));
  }
  return inBatches(guard, decided, (planned) => !hasEffects(guard, planned));
}

/** Keeps the model's order. Neighbours share a batch if `mayShare` allows both, and any other call has its own. */
export function inBatches<T>({ config }: Guard, calls: readonly T[], mayShare: (call: T) => boolean): T[][] {
  const batches: T[][] = [];
  let isOpen = false;
  for (const call of calls) {
    const shares = mayShare(call);
    if (shares && isOpen && batches.at(-1)!.length < (config.maxConcurrency ?? Infinity)) batches.at(-1)!.push(call);
    else batches.push([call]);
    isOpen = shares;
  }
  return batches;
}
