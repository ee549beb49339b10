import type { BaseMessage } from "@langchain/core/messages";
import type { RunnableConfig } from "@langchain/core/runnables";
import { interrupt, isInvalidResume } from "@langchain/langgraph";
import { z } from "zod/v4";
import { ToolLoopError } from "../../errors.js";
import { normalize } from "../../messages/normal.js";
import { dropResumeIf } from "../../private-apis/threads.js";
import type { Verdict } from "../../steps/options.js";
import { type Allowed, shown } from "../../steps/plan-calls.js";
import { storable } from "./storable.js";

/** A verdict that names calls of this reply alone, and at least one of `wanted` if it names any. */
function verdictOn(reply: BaseMessage, wanted: string[]) {
  const ids = z.array(z.enum(normalize(reply).calls.map(({ id }) => id)));
  const isAbout = (named: string[]) => named.length === 0 || named.some((id) => wanted.includes(id));
  const full = z
    .strictObject({ approve: ids.optional(), refuse: ids.optional(), reason: z.string().optional() })
    .refine(
      ({ approve = [], refuse = [] }) => isAbout([...approve, ...refuse]) && !approve.some((id) => refuse.includes(id)),
    );
  return z.union([ids.refine(isAbout), full, z.literal(false)]);
}

/** Pauses until a resume names these calls. A bare `true` could be meant for an earlier pause, as after a double click. */
export function pauseFor(calls: Allowed[], reply: BaseMessage): (planned: Allowed) => Verdict {
  const ids = calls.map(({ call }) => call.id);
  try {
    const verdict = interrupt({ calls: storable(calls.map(shown)) }, { responseSchema: verdictOn(reply, ids) });
    const { approve, reason = "" } = Array.isArray(verdict) ? { approve: verdict } : verdict || {};
    const approved = new Set(approve);
    return ({ call }) => approved.has(call.id) || { reason };
  } catch (cause) {
    if (!isInvalidResume(cause)) throw cause;
    throw new ToolLoopError(
      "invalid_options",
      `The verdict is invalid, so nothing ran and the thread is still paused. A verdict must name calls that are waiting, and these are: ${JSON.stringify(ids)}. Resume with a list of the ids that you approve, or with { approve, refuse, reason }.`,
      { cause },
    );
  }
}

/** A verdict that is sent again must not become the answer to a tool's own interrupt(). */
export function dropRepeatedVerdict(config: RunnableConfig, reply: BaseMessage): void {
  dropResumeIf(config, (resume) => {
    const ids = normalize(reply).calls.map(({ id }) => id);
    const { data } = verdictOn(reply, ids).safeParse(resume);
    return Boolean(Array.isArray(data) ? data.length : data && data.approve?.length);
  });
}
