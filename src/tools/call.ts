// JavaScript cannot kill a function. A call that timed out or was stopped may run on, and its effect
// would land after those of later calls.
import type { BaseMessage } from "@langchain/core/messages";
import type { Guard } from "../loops/create-run.js";
import { withDeadline } from "../support/abort.js";

/** By the id of the reply that asked, so that a later run on the same conversation waits too. */
const stragglers = new Map<string | undefined, { name: string; ended: Promise<unknown> }>();

export function noteStraggler(messages: BaseMessage[], name: string, running: Promise<unknown>): void {
  const id = messages.findLast(({ type }) => type === "ai")?.id;
  if (id) stragglers.set(id, { name, ended: Promise.allSettled([running]).then(() => stragglers.delete(id)) });
}

/** Waits up to `toolTimeout` for the conversation's straggler, and gives its tool's name if it has not ended. */
export async function findStraggler(guard: Guard, messages: BaseMessage[]): Promise<string | undefined> {
  const reply = stragglers.size > 0 && messages.find(({ id }) => stragglers.has(id));
  if (!reply) return undefined;
  const { name, ended } = stragglers.get(reply.id)!;
  const limits = { timeout: guard.toolTimeout, signal: guard.config.signal, timeoutError: () => new Error() };
  return withDeadline(limits, () => ended).then(
    () => undefined,
    () => name,
  );
}
