// createAgent starts all calls of a reply at once. Here they wait, are planned together, and go a batch at a time.
import type { BaseMessage } from "@langchain/core/messages";
import { GraphInterrupt } from "@langchain/langgraph";
import { type Call, normalize } from "../../messages/normal.js";
import { isPause } from "../../private-apis/tools.js";
import { pauseOr } from "../../steps/call-back.js";
import type { Guard } from "../../steps/create-run.js";
import { type Planned, planCalls } from "../../steps/plan-calls.js";
import { sleep } from "../../support/abort.js";

interface Waiting {
  call: Call;
  guard: Guard;
  /** Lets the call go, and settles as it does. */
  start(planned: Planned): Promise<unknown>;
  cancel(error: unknown): void;
}

const queues = new WeakMap<BaseMessage, { waiting: Waiting[]; done: Promise<void> }>();

/** Runs `work` when it is this call's turn. It runs in the caller's async context, by which interrupt() finds its task. */
export function inTurn<T>(
  guard: Guard,
  reply: BaseMessage,
  call: Call,
  work: (planned: Planned) => Promise<T>,
): Promise<T> {
  const queue = queues.get(reply) ?? { waiting: [], done: Promise.resolve() };
  queues.set(reply, queue);
  const running: Promise<T> = new Promise<Planned>((resolve, cancel) => {
    queue.waiting.push({ call, guard, cancel, start: (planned) => (resolve(planned), running) });
  }).then(work);
  // The other calls arrive before a timer can fire. After a resume, those that had finished never do.
  if (queue.waiting.length === 1)
    queue.done = queue.done.then(() => sleep(0)).then(() => release(reply, queue.waiting.splice(0)));
  return running;
}

async function release(reply: BaseMessage, waiting: Waiting[]): Promise<void> {
  const byId = new Map(waiting.map((each) => [each.call.id, each]));
  const inOrder = new Set([...normalize(reply).calls.flatMap(({ id }) => byId.get(id) ?? []), ...waiting]);
  const guard = { ...waiting[0]!.guard, tools: [...new Set(waiting.flatMap((each) => each.guard.tools))] };
  try {
    for (const batch of await planCalls(
      guard,
      reply,
      [...inOrder].map(({ call }) => call),
    )) {
      const ended = await Promise.allSettled(batch.map((planned) => byId.get(planned.call.id)!.start(planned)));
      // A pause with no question of its own holds the later calls back until the resume.
      if (ended.some((each) => each.status === "rejected" && isPause(each.reason))) throw new GraphInterrupt([]);
    }
  } catch (error) {
    for (const each of waiting) each.cancel(pauseOr(error));
  }
}
