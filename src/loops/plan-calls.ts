import type { BaseMessage } from "@langchain/core/messages";
import { findByName } from "../deepseek/tool-names.js";
import { type Call, normalize } from "../messages/normal.js";
import { explainBadArguments } from "../messages/wire.js";
import { withDeadline } from "../support/abort.js";
import { type Fields, asRecord, asString, copyData, excerpt } from "../support/json.js";
import { checkArguments } from "../tools/arguments.js";
import { type Tool, callBack, isReadOnly } from "../tools/guard.js";
import type { Guard } from "./create-run.js";
import type { ValidCall, Verdict } from "./options.js";
import { ANSWER_TOOL } from "./typed-answer.js";

/** A call that may run, with the arguments that its tool gets. */
export interface Allowed {
  call: Call;
  tool: Tool;
  args: unknown;
}

/** A call that must not run, with what the model is told. */
export interface Refused {
  call: Call;
  refusal: string;
}

export type Planned = Allowed | Refused;

/** Step 3: checks each call, asks for approval, and groups the calls by what may run together. */
export async function planCalls(
  guard: Guard,
  reply: BaseMessage,
  calls = normalize(reply).calls,
): Promise<Planned[][]> {
  const planned = await checkCalls(guard, reply, calls);
  const approved: Planned[] = [];
  for (const each of planned) {
    const refusal = guard.approve && needsApproval(guard, each) ? refusalOf(await askApproval(guard, each)) : undefined;
    approved.push(refusal ? { call: each.call, refusal } : each);
  }
  return inBatches(guard, approved, (each) => !needsApproval(guard, each));
}

export const NOT_STARTED = "The call was not run: the run was stopped.";

export async function checkCalls(guard: Guard, reply: BaseMessage, calls: readonly Call[]): Promise<Planned[]> {
  // A schema may ask a database, and hang.
  const checked: Planned[] = [];
  const {
    toolTimeout: timeout,
    config: { signal },
  } = guard;
  const checkAll = () =>
    Promise.all(calls.map(async (call, index) => (checked[index] = await checkCall(guard, reply, call))));
  await withDeadline({ timeout, signal, timeoutError: () => new Error() }, checkAll).catch(() => {});
  const late = signal?.aborted
    ? NOT_STARTED
    : `The call was not run: its arguments were not checked within ${timeout} ms.`;
  return calls.map((call, index) => checked[index] ?? { call, refusal: late });
}

async function checkCall({ tools }: Guard, reply: BaseMessage, call: Call): Promise<Planned> {
  const tool = findByName(tools, call.name);
  if (!tool) {
    const offered = tools.map(({ name }) => name).join(", ") || "none";
    return { call, refusal: `There is no tool named "${excerpt(call.name)}". The tools are: ${offered}.` };
  }
  if (call.error !== undefined) return { call, refusal: explainBadArguments(call) };
  if ("isWrapped" in tool && normalize(reply).calls.length > 1) {
    return { call, refusal: `The answer was not taken. Read the other results, then call ${ANSWER_TOOL} alone.` };
  }
  const [named, checked] = [{ ...call, name: tool.name }, await checkArguments(tool, call.args)];
  return "refusal" in checked ? { call: named, ...checked } : { call: named, tool, ...checked };
}

export const needsApproval = (guard: Guard, planned: Planned): planned is Allowed =>
  "tool" in planned && !isReadOnly(planned.tool, guard.trustHints);

/** The call as a person is shown it. It is a copy, so whoever is shown it cannot change what runs. */
export function shown({ call: { id, name }, args }: Allowed): ValidCall {
  // A tool of one string gets it bare.
  return { type: "tool_call", id, name, args: typeof args === "string" ? { input: args } : copyData(args as Fields) };
}

export const askApproval = (guard: Guard, planned: Allowed): Promise<Verdict> =>
  callBack(guard, "approve", () => guard.approve!(shown(planned), guard.config));

/** What the model is told about a verdict, unless that is a plain `true`. */
export function refusalOf(verdict: unknown): string | undefined {
  if (verdict === true) return undefined;
  const reason = asString(asRecord(verdict).reason);
  return `The call was not run: the user refused it.${reason && ` Reason: ${reason}`}`;
}

/** The calls in the model's order: neighbours that may share together, any other call alone. */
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
