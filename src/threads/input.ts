import type { BaseMessage } from "@langchain/core/messages";
import { Command, type Messages, Overwrite, isCommand } from "@langchain/langgraph";
import { invalidOptions, reasonOf } from "../errors.js";
import { toMessage } from "../messages/build.js";
import { latestRound } from "../messages/history.js";
import { type Call, normalize } from "../messages/normal.js";
import { type Fields, isRecord, stableJson } from "../support/json.js";
import { mayHaveEffects } from "../tools/guard.js";
import { nearestName } from "../tools/stray-keys.js";
import { openCallLog } from "./call-log.js";
import { updateOf } from "./command.js";
import { type ThreadRun, applyMessages, withDistinctIds } from "./state.js";
import { storableMessage } from "./storable.js";
import type { UserState } from "./user-state.js";

interface Target {
  userState: UserState | undefined;
  isNested: boolean;
  isStored: boolean;
}

export const inputKeysOf = (userState: UserState | undefined) => [
  "messages",
  ...Object.keys(userState?.channels ?? {}),
];

/**
 * Checks what a caller puts into the state, which may be the output of an earlier run. A parent graph
 * passes its whole state, so there a key that we do not know is no mistake.
 */
export async function readUpdate(update: unknown, target: Target): Promise<unknown> {
  const { userState, isNested, isStored } = target;
  if (update == null) return update;
  if (isCommand(update)) {
    const { resume, goto, graph } = update;
    if (!update.update) return update;
    return new Command({
      resume,
      goto,
      graph,
      update: (await readUpdate(updateOf(update), target)) as Fields,
    });
  }
  if (!isRecord(update)) throw invalidOptions("The graph's input must be an object, such as { messages }.");
  const inputKeys = inputKeysOf(userState);
  const unknown = Object.keys(update).find((key) => ![...inputKeys, "output", "__interrupt__"].includes(key));
  if (unknown !== undefined && !isNested) {
    const { name, isClose } = nearestName(unknown, inputKeys);
    throw invalidOptions(
      `The graph's state has no key "${unknown}". ${isClose ? `Did you mean "${name}"?` : "Declare it in stateSchema."}`,
    );
  }
  const { messages, ...own } = Object.fromEntries(Object.entries(update).filter(([key]) => inputKeys.includes(key)));
  const checked = await userState?.check(own, isStored).catch((cause: unknown) => {
    throw invalidOptions(`The input does not match stateSchema: ${reasonOf(cause)}`, cause);
  });
  return { ...checked, ...(messages !== undefined && { messages: readMessages(messages, isStored) }) };
}

/** LangGraph's own reading of a reply in the API's format drops its reasoning and rounds its numbers. */
function readMessages(given: unknown, isStored: boolean): unknown {
  if (given instanceof Overwrite) return new Overwrite(readMessages(given.value, isStored));
  const messages = [given].flat().map(toMessage);
  return withDistinctIds(isStored ? messages.map(storableMessage) : messages);
}

/** The open calls that an update changes, and the reply that then holds them. A call that has started cannot change. */
export async function findEdits(run: ThreadRun, before: BaseMessage[], update: Messages | Overwrite<BaseMessage[]>) {
  const was = latestRound(before);
  const { reply, open } = latestRound(update instanceof Overwrite ? update.value : applyMessages(before, update));
  if (!was.reply || !reply || open.length === 0) return undefined;
  const keyOf = (owner: BaseMessage, call: Call) => stableJson([owner.id, call.id, call.name, call.args]);
  const kept = new Set(normalize(reply).calls.map((call) => keyOf(reply, call)));
  const changed = was.calls.filter((call) => !kept.has(keyOf(was.reply!, call)));
  const log = openCallLog(run, was.reply, run.thread);
  for (const call of changed.filter((each) => was.open.includes(each) && mayHaveEffects(run, each))) {
    if (!(await log?.progressOf(call))?.isClaimed) continue;
    throw invalidOptions(
      `The call "${call.id}" has started, so it cannot be edited. Resume the thread to get its result.`,
    );
  }
  const edited = open.filter(({ id }) => changed.some((call) => call.id === id));
  return changed.length > 0 || open.length > was.open.length ? { reply, edited } : undefined;
}
