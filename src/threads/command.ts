import { type BaseMessage, ToolMessage } from "@langchain/core/messages";
import { Command, messagesDeltaReducer } from "@langchain/langgraph";
import { reasonOf } from "../errors.js";
import type { GraphRun } from "../loops/graph-steps.js";
import type { Allowed } from "../loops/plan-calls.js";
import { toMessage } from "../messages/build.js";
import { latestRound } from "../messages/history.js";
import { normalize } from "../messages/normal.js";
import { type Fields, copyData } from "../support/json.js";
import { failure, toResult } from "../tools/result.js";
import { checkpointerOf } from "../upstream.js";

export interface Followed {
  result: ToolMessage;
  /** What goes into the state beside the result. */
  update?: { messages: BaseMessage[] } & Fields;
  /** A Command for the parent graph, which goes there as it is. */
  leaving?: Command;
}

/** The state at the start of a batch, and what its calls have written since, by key. */
export interface Writes {
  state: { messages: BaseMessage[] } & Fields;
  written: Map<string, unknown[]>;
}

/** A Command's update, which may be an object or a list of pairs. */
export function updateOf({ update }: Command): Fields {
  if (!Array.isArray(update)) return { ...update };
  const repeated = update.find(([key], index) => update.findIndex(([other]) => other === key) < index);
  if (repeated) throw new Error(`its update has the key "${repeated[0]}" twice.`);
  return Object.fromEntries(update);
}

/** Applies the whole of a tool's Command or none of it, and then says why. */
export async function followCommand(
  run: GraphRun,
  planned: Allowed,
  command: Command,
  writes: Writes,
): Promise<Followed> {
  const fail = (reason: string) => ({ result: failure(run, planned.call, `The tool ran, but its Command ${reason}`) });
  let result: ToolMessage | undefined;
  try {
    const { messages: given = [], ...own } = updateOf(command);
    const messages = [given].flat().map(toMessage);
    const answer = messages.find((message) => normalize(message).callId === planned.call.id);
    const others = messages.filter((message) => message !== answer);
    result = answer && toResult(run, planned, answer);
    if (command.graph === Command.PARENT)
      return { result: result ?? toResult(run, planned, undefined), leaving: command };
    if (others.some(({ type }) => type === "ai")) return fail("may not speak for the model.");
    if (!result) return fail("held no ToolMessage for this call.");

    requireApplicable(run, command, Object.keys(own));
    requireIntact(writes.state.messages, others);
    const update = (await run.userState?.check(own, checkpointerOf(run.config) !== undefined)) ?? {};
    addWrites(run, writes, update);
    return { result, update: { ...update, messages: others } };
  } catch (error) {
    return fail(`was not applied: ${reasonOf(error)}${result ? `\nIts result was: ${normalize(result).text}` : ""}`);
  }
}

function requireApplicable({ userState }: GraphRun, { goto, resume, graph }: Command, keys: string[]): void {
  const unknown = keys.find((key) => !Object.hasOwn(userState?.channels ?? {}, key));
  if (unknown !== undefined) throw new Error(`the key "${unknown}" is not in stateSchema.`);
  if ([goto ?? []].flat().length > 0) throw new Error("goto could bypass approval.");
  if (resume !== undefined || graph) throw new Error("a tool cannot set resume, or a graph other than the parent.");
}

function requireIntact(history: BaseMessage[], others: BaseMessage[]): void {
  if (others.some((each) => ToolMessage.isInstance(each))) throw new Error("it holds a ToolMessage for another call.");
  const isReplyKept =
    others.length === 0 || messagesDeltaReducer(history, [others]).includes(latestRound(history).reply!);
  if (!isReplyKept) throw new Error("it removes the reply that asked for this call.");
}

/** Tries the update on a copy first. A reducer that throws, or two values for a key with none, would fail the whole step. */
function addWrites({ userState }: GraphRun, { state, written }: Writes, update: Fields): void {
  const all = Object.entries(update).map(([key, value]): [string, unknown[]] => [
    key,
    [...(written.get(key) ?? []), value],
  ]);
  for (const [key, values] of all) {
    try {
      userState!.channels[key]!.fromCheckpoint(copyData(state[key])).update(copyData(values));
    } catch (cause) {
      throw new Error(`the key "${key}" cannot take its value`, { cause });
    }
  }
  for (const entry of all) written.set(...entry);
}
