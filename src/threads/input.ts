import { Command, Overwrite, isCommand } from "@langchain/langgraph";
import { ToolLoopError, nearestName, reasonOf } from "../errors.js";
import { toMessage } from "../messages/build.js";
import { type Fields, isRecord } from "../support/json.js";
import { updateOf } from "./command.js";
import { withDistinctIds } from "./state.js";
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
  if (!isRecord(update)) throw invalid("The graph's input must be an object, such as { messages }.");
  const inputKeys = inputKeysOf(userState);
  const unknown = Object.keys(update).find((key) => ![...inputKeys, "output", "__interrupt__"].includes(key));
  if (unknown !== undefined && !isNested) {
    const { name, isClose } = nearestName(unknown, inputKeys);
    throw invalid(
      `The graph's state has no key "${unknown}". ${isClose ? `Did you mean "${name}"?` : "Declare it in stateSchema."}`,
    );
  }
  const { messages, ...own } = Object.fromEntries(Object.entries(update).filter(([key]) => inputKeys.includes(key)));
  const checked = await userState?.check(own, isStored).catch((cause: unknown) => {
    throw invalid(`The input does not match stateSchema: ${reasonOf(cause)}`, cause);
  });
  return { ...checked, ...(messages !== undefined && { messages: readMessages(messages, isStored) }) };
}

const invalid = (message: string, cause?: unknown) => new ToolLoopError("invalid_options", message, { cause });

/** LangGraph's own reading of a reply in the API's format drops its reasoning and rounds its numbers. */
function readMessages(given: unknown, isStored: boolean): unknown {
  if (given instanceof Overwrite) return new Overwrite(readMessages(given.value, isStored));
  const messages = [given].flat().map(toMessage);
  return withDistinctIds(isStored ? messages.map(storableMessage) : messages);
}
