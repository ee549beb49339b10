import type { BaseMessage, ToolMessage } from "@langchain/core/messages";
import { Command } from "@langchain/langgraph";
import { reasonOf } from "../../errors.js";
import { toMessage } from "../../messages/build.js";
import { normalize } from "../../messages/normal.js";
import type { Allowed } from "../../steps/plan-calls.js";
import { failure, toResult } from "../../steps/tool-result.js";
import type { Fields } from "../../support/json.js";
import type { GraphRun } from "./bind-run.js";

export interface Followed {
  result: ToolMessage;
  /** What goes into the state beside the result. */
  update?: { messages: BaseMessage[] } & Fields;
  /** A Command for the parent graph, which goes there as it is. */
  leaving?: Command;
}

/** A Command's update, which may be an object or a list of pairs. */
export const updateOf = ({ update }: Command): Fields =>
  Array.isArray(update) ? Object.fromEntries(update) : { ...update };

/**
 * Applies the whole of a tool's Command or none of it, and then says why.
 * `written` holds what calls of the same batch have written, by key.
 */
export async function followCommand(
  run: GraphRun,
  planned: Allowed,
  command: Command,
  written: Map<string, unknown>,
): Promise<Followed> {
  const { messages: given = [], ...own } = updateOf(command);
  const messages = [given].flat().map(toMessage);
  const answer = messages.find((message) => normalize(message).callId === planned.call.id);
  const others = messages.filter((message) => message !== answer);
  const fail = (reason: string) => failure(run, planned.call, `The tool ran, but its Command ${reason}`);
  const result = answer ? toResult(run, planned, answer) : fail("held no ToolMessage for this call.");
  if (command.graph === Command.PARENT) return { result, leaving: command };

  if (others.some(({ type }) => type === "ai")) return { result: fail("may not speak for the model.") };
  try {
    requireApplicable(run, command, others);
    const update = (await run.userState?.check(own)) ?? {};
    for (const [key, value] of Object.entries(update)) {
      // A key with no reducer takes one value a step, and a second would fail the whole step.
      if (written.has(key)) run.userState!.channels[key]!.fromCheckpoint(undefined).update([written.get(key), value]);
    }
    for (const entry of Object.entries(update)) written.set(...entry);
    return { result, update: { ...update, messages: others } };
  } catch (error) {
    const said = answer ? `\nIts result was: ${normalize(result).text}` : "";
    return { result: fail(`was not applied: ${reasonOf(error)}${said}`) };
  }
}

function requireApplicable({ userState }: GraphRun, command: Command, others: BaseMessage[]): void {
  const unknown = Object.keys(updateOf(command)).find(
    (key) => key !== "messages" && !Object.hasOwn(userState?.channels ?? {}, key),
  );
  if (unknown !== undefined) throw new Error(`the key "${unknown}" is not in stateSchema.`);
  if ([command.goto ?? []].flat().length > 0) throw new Error("goto could bypass approval.");
  if (command.resume !== undefined || command.graph)
    throw new Error("a tool cannot set resume, or a graph other than the parent.");
  if (others.some(({ type }) => type === "tool")) throw new Error("it holds a ToolMessage for another call.");
}
