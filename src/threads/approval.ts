// Approval in a graph. A call with effects runs only if the state's `plan` holds a verdict of true for it.
import type { BaseMessage } from "@langchain/core/messages";
import { v4 as randomId } from "@langchain/core/utils/uuid";
import { GraphInterrupt } from "@langchain/langgraph";
import { z } from "zod/v4";
import { invalidOptions } from "../errors.js";
import { withCalls } from "../messages/build.js";
import { latestRound } from "../messages/history.js";
import { MODEL_TEXTS } from "../messages/model-texts.js";
import { type Call, normalize } from "../messages/normal.js";
import { asRecord, stableJson } from "../support/json.js";
import { checkCalls } from "../tools/arguments.js";
import {
  type Allowed,
  type Planned,
  askApproval,
  cannotPause,
  hasEffects,
  mayHaveEffects,
  refuseCall,
  toValidCall,
} from "../tools/guard.js";
import { checkpointerOf, requireNodeParts, scratchpadOf } from "../upstream.js";
import type { CallLog } from "./call-log.js";
import { type Pinned, type Plan, type State, type ThreadRun, fingerprint } from "./state.js";
import { storable } from "./storable.js";

/** In place of a plan's fingerprint: the calls were edited, and must be shown again under new ids. */
export const EDITED = "edited";

const fingerprints = new WeakMap<BaseMessage, string>();

function fingerprintOf(reply: BaseMessage): string {
  if (!fingerprints.has(reply)) fingerprints.set(reply, fingerprint(reply.id, normalize(reply).calls));
  return fingerprints.get(reply)!;
}

/** The stored plan, if it is about exactly these calls. */
const planFor = (reply: BaseMessage | undefined, plan: Plan): Plan =>
  reply && (plan.approvedReply === reply.id || (plan.reply && plan.reply === fingerprintOf(reply))) ? plan : {};

function undecidedCalls(run: ThreadRun, state: State): Call[] {
  const { reply, open } = latestRound(state.messages);
  const { verdicts, approvedReply } = planFor(reply, state.plan);
  const decided = new Map(verdicts);
  return approvedReply ? [] : open.filter((call) => !decided.has(call.id) && mayHaveEffects(run, call));
}

/** Whether a person decides on this call. A plan with no verdicts was drafted for `approve: "interrupt"`. */
const isForPerson = (run: ThreadRun, { reply, verdicts, forPerson = [] }: Plan, id: string) =>
  !run.approve || (reply !== undefined && !verdicts) || forPerson.includes(id);

/** True while a call with effects has no stored verdict. No call of its reply runs until it has. */
export const awaitsVerdict = (run: ThreadRun, state: State) =>
  Boolean(run.approve ?? run.pausesForVerdict) && undecidedCalls(run, state).length > 0;

/** A function that checks calls of the latest reply, and applies their stored verdicts and arguments. */
export function checkerOfPlan(run: ThreadRun, state: State): (calls: Call[]) => Promise<Planned[]> {
  const { reply } = latestRound(state.messages);
  const plan = planFor(reply, state.plan);
  const [args, verdicts] = [new Map(plan.args), new Map(plan.verdicts)];
  const applyPlan = (planned: Planned): Planned => {
    const [verdict, pinned] = [verdicts.get(planned.call.id), args.get(planned.call.id)];
    if (typeof verdict === "string") return refuseCall(planned.call, verdict);
    if (!pinned || planned.kind === "refused") return planned;
    if ("value" in pinned) return { ...planned, args: pinned.value };
    const isSteady = pinned.fingerprint === fingerprint(planned.args);
    return isSteady ? planned : refuseCall(planned.call, MODEL_TEXTS.unsteadySchema);
  };
  return async (calls) => (await checkCalls(run, reply!, calls)).map(applyPlan);
}

/** A node that pauses stores nothing and starts again, so the arguments that it shows are fixed in the step before. */
export async function draftPlan(run: ThreadRun, reply: BaseMessage): Promise<Plan | undefined> {
  const calls = run.pausesForVerdict ? normalize(reply).calls.filter((call) => mayHaveEffects(run, call)) : [];
  if (calls.length === 0) return undefined;
  return { reply: fingerprintOf(reply), args: changedArguments(run, await checkCalls(run, reply, calls)) };
}

function changedArguments(run: ThreadRun, planned: Planned[]): NonNullable<Plan["args"]> {
  const pin = (args: unknown): Pinned =>
    storable(args) === args ? { value: args } : { fingerprint: fingerprint(args) };
  return planned
    .filter((each) => hasEffects(run, each))
    .filter(({ call, args }) => stableJson(args) !== stableJson(call.args))
    .map(({ call, args }) => [call.id, checkpointerOf(run.config) ? pin(args) : { value: args }]);
}

/** An edited call is a new call. With a new id, no verdict on the old one can approve it. */
export async function renameCalls(run: ThreadRun, reply: BaseMessage, edited: Call[]) {
  const ids = new Set(edited.map(({ id }) => id));
  const rename = (call: Call) => (ids.has(call.id) ? { ...call, id: `call_edited_${randomId().slice(0, 8)}` } : call);
  const renamed = withCalls(reply, normalize(reply).calls.map(rename));
  return { reply: renamed, plan: (await draftPlan(run, renamed)) ?? {} };
}

/** The node `approve`. */
export async function askForVerdicts(run: ThreadRun, state: State): Promise<Partial<State>> {
  if (!awaitsVerdict(run, state)) return {};
  const reply = latestRound(state.messages).reply!;
  const undecided = undecidedCalls(run, state);
  const resume = resumeFor(run, reply);
  run.thread.resume = undefined;
  const wasShown = undecided.some(({ id }) => isForPerson(run, state.plan, id));
  if (wasShown && state.plan.reply && state.plan.reply !== fingerprintOf(reply)) {
    // The calls were edited after they were shown. The next step shows them again.
    const { reply: renamed, plan } = await renameCalls(run, reply, undecided);
    return { messages: [renamed], plan };
  }

  const planned = await checkerOfPlan(run, state)(undecided);
  const valid = planned.filter((each) => hasEffects(run, each));
  const plan = planFor(reply, state.plan);
  const shown = valid.filter(({ call }) => isForPerson(run, plan, call.id));
  const verdict = shown.length > 0 ? verdictOrPause(run, resume, reply, shown) : undefined;
  const verdicts = new Map(plan.verdicts);
  const forPerson = [...(plan.forPerson ?? [])];
  for (const id of verdict?.refused ?? []) if (verdicts.get(id) === true) verdicts.set(id, verdict!.on(id));
  for (const each of planned) {
    const { id } = each.call;
    const decided = each.kind === "refused" ? each.reason : (verdict?.on(id) ?? (await askApproval(run, each)));
    // A node that pauses stores nothing. So this step stores what the function said, and the next one pauses.
    if (decided === undefined) forPerson.push(id);
    else verdicts.set(id, decided);
  }
  const args = [...new Map([...(plan.args ?? []), ...changedArguments(run, valid)])];
  return {
    plan: { reply: fingerprintOf(reply), args, verdicts: [...verdicts], ...(forPerson.length > 0 && { forPerson }) },
  };
}

// A verdict counts only in the run that brings it. LangGraph's interrupt() would also return one that an
// earlier, failed run had stored. So the pause is thrown here, and the verdict is read from the run's own input.

const pauseIdOf = (reply: BaseMessage) => fingerprintOf(reply).replaceAll("-", "");

function resumeFor(run: ThreadRun, reply: BaseMessage): unknown {
  const { bare, byId = {} } = run.thread.resume ?? {};
  // A pause that an older version stored has an id of LangGraph's, and only LangGraph can match it.
  const byOlderId = scratchpadOf(run.config)?.resume.findLast((value) => Object.values(byId).includes(value));
  return byId[pauseIdOf(reply)] ?? byOlderId ?? bare;
}

function verdictSchema(ids: string[]) {
  const list = z.array(z.enum(ids));
  const full = z.strictObject({ approve: list.optional(), refuse: list.optional(), reason: z.string().optional() });
  return z.union([list, full, z.literal(false)]);
}

/** Undefined if `resume` is not a verdict on these calls. A bare `true` is none: it could be meant for an earlier pause. */
function readVerdict(resume: unknown, ids: string[]) {
  const { success, data } = verdictSchema(ids).safeParse(resume);
  const { approve = [], refuse = [], reason } = Array.isArray(data) ? { approve: data } : data || {};
  const approved = new Set(approve);
  if (!success || refuse.some((id) => approved.has(id))) return undefined;
  return {
    approved,
    refused: refuse,
    named: [...approve, ...refuse],
    on: (id: string) => approved.has(id) || MODEL_TEXTS.refused(reason),
  };
}

const idsOf = (reply: BaseMessage | undefined) => (reply ? normalize(reply).calls.map(({ id }) => id) : []);

function requireVerdict(resume: unknown, reply: BaseMessage | undefined, waiting: string[]) {
  const verdict = readVerdict(resume, idsOf(reply));
  if (verdict && (verdict.named.length === 0 || verdict.named.some((id) => waiting.includes(id)))) return verdict;
  throw invalidOptions(
    `The verdict is invalid, so nothing ran and the thread is still paused. A verdict must name calls that are waiting, and these are: ${JSON.stringify(waiting)}. Resume with a list of the ids that you approve, or with { approve, refuse, reason }. An id may not be in both lists.`,
  );
}

function verdictOrPause(run: ThreadRun, resume: unknown, reply: BaseMessage, calls: Allowed[]) {
  requireNodeParts(run.config);
  if (!checkpointerOf(run.config)) throw cannotPause();
  const shown = calls.map(toValidCall);
  const ids = shown.map(({ id }) => id);
  if (resume !== undefined) return requireVerdict(resume, reply, ids);
  const stored = storable(shown);
  const value = { calls: stored, actionRequests: stored };
  throw new GraphInterrupt([
    { id: pauseIdOf(reply), value, response_schema: z.toJSONSchema(verdictSchema(idsOf(reply))) },
  ]);
}

/**
 * A verdict that comes when one is stored already, as after a double click or a crash. It may repeat the stored
 * one, or refuse a call that is still open. Gives the plan with such refusals, if there are any.
 */
function reviseVerdicts(run: ThreadRun, resume: unknown, { messages, plan }: State): Plan | undefined {
  const { reply, open } = latestRound(messages);
  const stored = plan.verdicts ?? [];
  const verdict = readVerdict(resume, [...stored.map(([id]) => id), ...idsOf(reply)]);
  if (!verdict) return undefined;
  const refused = stored.find(([id, was]) => String(was).startsWith(MODEL_TEXTS.refused()) && verdict.approved.has(id));
  if (refused)
    throw invalidOptions(`The verdict comes too late: the call "${refused[0]}" was refused before. Ask for it again.`);
  const isRefused = (id: string) =>
    isForPerson(run, plan, id) ? !verdict.approved.has(id) : verdict.refused.includes(id);
  const revoked = new Set(stored.filter(([id, was]) => was === true && isRefused(id)).map(([id]) => id));
  if (revoked.size === 0) return undefined;
  if (!open.some(({ id }) => revoked.has(id))) {
    throw invalidOptions(
      `The verdict comes too late: the call "${[...revoked][0]}" was approved before, and has its result.`,
    );
  }
  return { ...plan, verdicts: stored.map(([id, was]) => [id, revoked.has(id) ? verdict.on(id) : was]) };
}

/** For the node `tools`: the new plan, if this run's verdict refuses a call that an earlier run approved. */
export async function applyLateVerdict(run: ThreadRun, state: State, log: CallLog | undefined) {
  if (!run.pausesForVerdict && !state.plan.forPerson) return undefined;
  const { reply, open } = latestRound(state.messages);
  const scratchpad = scratchpadOf(run.config)!;
  const given = scratchpad.nullResume;
  // An approval that is sent again must not become the answer to a tool's own interrupt().
  if (given !== undefined && readVerdict(given, idsOf(reply))?.approved.size) scratchpad.consumeNullResume();

  const resume = run.thread.resume && resumeFor(run, reply!);
  run.thread.resume = undefined;
  const verdict = resume === undefined ? undefined : readVerdict(resume, idsOf(reply));
  if (!verdict) return undefined;
  // `false` and `[]` name no call, so they may be the answer to a tool that has paused.
  for (const call of verdict.named.length === 0 ? open : []) {
    if (state.alone.includes(call.id) || (await log?.progressOf(call))?.hasPaused) return undefined;
  }
  return reviseVerdicts(run, resume, state);
}

/** Rejects a wrong verdict before LangGraph stores any part of the input. */
export function checkResume(run: ThreadRun, state: State, pausedNode: string | undefined): void {
  const { reply } = latestRound(state.messages);
  const resume = reply && resumeFor(run, reply);
  if (resume === undefined) return;
  const plan = planFor(reply, state.plan);
  const waiting = undecidedCalls(run, state).flatMap(({ id }) => (isForPerson(run, plan, id) ? id : []));
  // A tool, or the function `approve`, may call interrupt() with a question of its own.
  if (pausedNode === "tools" || (pausedNode && run.approve && !plan.forPerson && waiting.length === 0)) {
    if (!readVerdict(resume, idsOf(reply))?.named.length) run.thread.resume = undefined;
  } else if (waiting.length > 0) requireVerdict(resume, reply, waiting);
  else {
    const known = [...idsOf(reply), ...(state.plan.verdicts ?? []).map(([id]) => id)];
    const named = [resume, asRecord(resume).approve].find(Array.isArray) ?? [];
    if (named.some((id) => !known.includes(id)))
      throw invalidOptions("The verdict is invalid: no call is waiting for one.");
    reviseVerdicts(run, resume, state);
  }
}
