import type { BaseMessage } from "@langchain/core/messages";
import type { RunnableConfig } from "@langchain/core/runnables";
import { interrupt, isInvalidResume } from "@langchain/langgraph";
import { z } from "zod/v4";
import { findByName } from "../deepseek/tool-names.js";
import { ToolLoopError } from "../errors.js";
import type { GraphRun } from "../loops/graph-steps.js";
import type { Verdict } from "../loops/options.js";
import {
  type Allowed,
  type Planned,
  askApproval,
  checkCalls,
  needsApproval,
  refusalOf,
  shown,
} from "../loops/plan-calls.js";
import { latestRound } from "../messages/history.js";
import { type Call, normalize } from "../messages/normal.js";
import { stableJson } from "../support/json.js";
import { UNSTEADY } from "../tools/arguments.js";
import { isReadOnly } from "../tools/guard.js";
import { checkpointerOf, dropResumeIf } from "../upstream.js";
import { type State, fingerprint } from "./state.js";
import { storable } from "./storable.js";

/** What is stored about one reply. Lists of pairs, since a call's id may be any text. */
export interface Plan {
  /** The reply's fingerprint. After `updateState` has changed a call, nothing here holds. */
  reply?: string;
  /** Arguments that the schema has changed. A default may be random, and must not change once it was shown. */
  args?: [id: string, pinned: Pinned][];
  /** True, or what the model is told. */
  verdicts?: [id: string, verdict: true | string][];
  /** From a version 1 thread, which stored refusals alone: the id of a reply whose other calls were approved. */
  approvedReply?: string;
}

/** What a thread cannot hold, such as a Date from a transform, is parsed again and must come out the same. */
type Pinned = { value: unknown } | { fingerprint: string };

const fingerprints = new WeakMap<BaseMessage, string>();

function fingerprintOf(reply: BaseMessage): string {
  if (!fingerprints.has(reply)) fingerprints.set(reply, fingerprint(reply.id, normalize(reply).calls));
  return fingerprints.get(reply)!;
}

const planFor = (reply: BaseMessage | undefined, plan: Plan): Plan =>
  reply && (plan.approvedReply === reply.id || (plan.reply && plan.reply === fingerprintOf(reply))) ? plan : {};

const asksAnyone = (run: GraphRun) => Boolean(run.approve ?? run.pausesForVerdict);

export function mayHaveEffects({ tools, trustHints }: GraphRun, call: Call): boolean {
  const tool = findByName(tools, call.name);
  return tool !== undefined && call.error === undefined && !isReadOnly(tool, trustHints);
}

function undecidedCalls(run: GraphRun, state: State): Call[] {
  const { reply, open } = latestRound(state.messages);
  const { verdicts, approvedReply } = planFor(reply, state.plan);
  const decided = new Map(verdicts);
  return approvedReply ? [] : open.filter(({ id }) => !decided.has(id)).filter((call) => mayHaveEffects(run, call));
}

/** True while a call with effects has no stored verdict. No call of its reply runs until it has. */
export const awaitsVerdict = (run: GraphRun, state: State) => asksAnyone(run) && undecidedCalls(run, state).length > 0;

/** Checks calls of the latest reply, and applies what is stored about them. */
export async function checkAsPlanned(run: GraphRun, state: State, calls: Call[]): Promise<Planned[]> {
  const { reply } = latestRound(state.messages);
  const plan = planFor(reply, state.plan);
  const [args, verdicts] = [new Map(plan.args), new Map(plan.verdicts)];
  return (await checkCalls(run, reply!, calls)).map((planned) => {
    const { call } = planned;
    const verdict = verdicts.get(call.id);
    if (typeof verdict === "string") return { call, refusal: verdict };
    const pinned = args.get(call.id);
    if (!pinned || "refusal" in planned) return planned;
    if ("value" in pinned) return { ...planned, args: pinned.value };
    if (pinned.fingerprint === fingerprint(planned.args)) return planned;
    return { call, refusal: UNSTEADY };
  });
}

/** A node that pauses stores nothing and starts again, so what it shows is fixed in the step before. */
export async function draftPlan(run: GraphRun, reply: BaseMessage): Promise<Plan | undefined> {
  if (!run.pausesForVerdict) return undefined;
  const calls = normalize(reply).calls.filter((call) => mayHaveEffects(run, call));
  if (calls.length === 0) return undefined;
  return { reply: fingerprintOf(reply), args: changedArguments(run, await checkCalls(run, reply, calls)) };
}

function changedArguments(run: GraphRun, planned: Planned[]): NonNullable<Plan["args"]> {
  const pin = (args: unknown): Pinned =>
    !checkpointerOf(run.config) || storable(args) === args ? { value: args } : { fingerprint: fingerprint(args) };
  return planned
    .filter((each) => needsApproval(run, each))
    .filter(({ call, args }) => stableJson(args) !== stableJson(call.args))
    .map(({ call, args }) => [call.id, pin(args)]);
}

/** The node `approve`. */
export async function askForVerdicts(run: GraphRun, state: State): Promise<{ plan?: Plan }> {
  const { reply } = latestRound(state.messages);
  if (!awaitsVerdict(run, state)) return {};
  // The calls were changed since they were shown. This step ends, and so a verdict on the old ones goes unused.
  const isChanged = run.pausesForVerdict && state.plan.reply && state.plan.reply !== fingerprintOf(reply!);
  if (isChanged) return { plan: await draftPlan(run, reply!) };

  const planned = await checkAsPlanned(run, state, undecidedCalls(run, state));
  const valid = planned.filter((each) => needsApproval(run, each));
  const decide =
    run.pausesForVerdict && valid.length > 0 ? pauseFor(valid, reply!) : (each: Allowed) => askApproval(run, each);

  const { args = [], verdicts = [] } = planFor(reply, state.plan);
  const added: typeof verdicts = [];
  for (const each of planned) {
    added.push([each.call.id, "refusal" in each ? each.refusal : (refusalOf(await decide(each)) ?? true)]);
  }
  const pinned = [...new Map([...args, ...changedArguments(run, valid)])];
  return { plan: { reply: fingerprintOf(reply!), args: pinned, verdicts: [...verdicts, ...added] } };
}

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
