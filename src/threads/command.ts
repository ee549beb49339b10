import { type BaseMessage, ToolMessage } from "@langchain/core/messages";
import { Command } from "@langchain/langgraph";
import { findByName } from "../deepseek/tool-names.js";
import { reasonOf } from "../errors.js";
import { toMessage } from "../messages/build.js";
import { latestRound } from "../messages/history.js";
import { MODEL_TEXTS } from "../messages/model-texts.js";
import { type Call, normalize } from "../messages/normal.js";
import { type Fields, copyData } from "../support/json.js";
import { errorMessage, resultMessage } from "../tools/result.js";
import { checkpointerOf } from "../upstream.js";
import { type ThreadRun, applyMessages, withDistinctIds } from "./state.js";

export interface Followed {
  result: ToolMessage;
  /** What goes into the state beside the result. */
  update?: { messages: BaseMessage[] } & Fields;
  /** A Command for the parent graph, which goes there as it is. */
  forParent?: Command;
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

/** Applies all of a tool's Command, or none of it. In that case the result says why. */
export async function followCommand(run: ThreadRun, call: Call, command: Command, writes: Writes): Promise<Followed> {
  const planned = { call, tool: findByName(run.tools, call.name) };
  const fail = (reason: string) => ({ result: errorMessage(run, call, MODEL_TEXTS.badCommand(reason)) });
  let result: ToolMessage | undefined;
  try {
    const { messages: given = [], ...own } = updateOf(command);
    const messages = [given].flat().map(toMessage);
    const answer = messages.find((message) => normalize(message).callId === call.id);
    const others = messages.filter((message) => message !== answer);
    result = answer && resultMessage(run, planned, answer);
    if (command.graph === Command.PARENT)
      return { result: result ?? resultMessage(run, planned, undefined), forParent: command };
    if (others.some(({ type }) => type === "ai")) return fail("may not speak for the model.");
    if (!result) return fail("held no ToolMessage for this call.");

    requireApplicable(run, command, Object.keys(own));
    requireIntact(writes.state.messages, others);
    const update = (await run.userState?.check(own, checkpointerOf(run.config) !== undefined)) ?? {};
    addWrites(run, writes, update);
    return { result, update: { ...update, messages: withDistinctIds(others) } };
  } catch (error) {
    return fail(`was not applied: ${reasonOf(error)}${result ? `\nIts result was: ${normalize(result).text}` : ""}`);
  }
}

function requireApplicable({ userState }: ThreadRun, { goto, resume, graph }: Command, keys: string[]): void {
  const unknown = keys.find((key) => !Object.hasOwn(userState?.channels ?? {}, key));
  if (unknown !== undefined) throw new Error(`the key "${unknown}" is not in stateSchema.`);
  if ([goto ?? []].flat().length > 0) throw new Error("goto could bypass approval.");
  if (resume !== undefined || graph) throw new Error("a tool cannot set resume, or a graph other than the parent.");
}

function requireIntact(history: BaseMessage[], others: BaseMessage[]): void {
  if (others.some((each) => ToolMessage.isInstance(each))) throw new Error("it holds a ToolMessage for another call.");
  const isReplyKept = others.length === 0 || applyMessages(history, others).includes(latestRound(history).reply!);
  if (!isReplyKept) throw new Error("it removes the reply that asked for this call.");
}

/** Tries the update on a copy first. A reducer that throws, or two values for a key with none, would fail the whole step. */
function addWrites({ userState }: ThreadRun, { state, written }: Writes, update: Fields): void {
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
