import { HumanMessage } from "@langchain/core/messages";
import { tool } from "@langchain/core/tools";
import { toJsonSchema } from "@langchain/core/utils/json_schema";
import { type InteropZodType, interopParseAsync, isZodSchemaV4 } from "@langchain/core/utils/types";
import { z as z3 } from "zod/v3";
import { z } from "zod/v4";
import { ToolLoopError, reasonOf } from "../errors.js";
import { parseArguments } from "../messages/arguments.js";
import { ANSWER_TOOL, MODEL_TEXTS } from "../messages/model-texts.js";
import { asRecord } from "../support/json.js";
import { checkArguments } from "../tools/arguments.js";
import type { Tool } from "../tools/guard.js";

/**
 * A typed answer is a call to one more tool. So thinking stays on, since no tool is forced, and a
 * wrong value goes back to the model as any wrong arguments do. Arguments are always an object, so
 * another kind of value stands under the key `value`.
 */
export type AnswerTool = Tool & { isWrapped: boolean };

export function answerTool(output: InteropZodType): AnswerTool {
  const isWrapped = !describesObject(output);
  const wrap = isZodSchemaV4(output) ? z.object : z3.object;
  const answer = tool(() => MODEL_TEXTS.answerAccepted, {
    name: ANSWER_TOOL,
    description: MODEL_TEXTS.answerTool,
    schema: (isWrapped ? (wrap as typeof z.object)({ value: output }) : output) as z.ZodObject,
    metadata: { annotations: { readOnlyHint: true } },
  });
  return Object.assign(answer, { isWrapped });
}

function describesObject(output: InteropZodType): boolean {
  try {
    return asRecord(toJsonSchema(output)).type === "object";
  } catch (cause) {
    // Inside an object, LangChain describes a transform by its input.
    if (/transform/i.test(reasonOf(cause))) return false;
    throw new ToolLoopError("invalid_options", `output cannot be shown to the model: ${reasonOf(cause)}`, { cause });
  }
}

/** The value of an accepted call to the answer tool. */
export async function outputOfCall(answer: AnswerTool, args: unknown): Promise<unknown> {
  return unwrapValue(answer, await interopParseAsync(answer.schema as InteropZodType, args));
}

const unwrapValue = (answer: AnswerTool, args: unknown) =>
  answer.isWrapped ? (args as { value: unknown }).value : args;

/** Models also write the value as text, with or without a fence. It must pass the same checks. */
export async function outputOfText(answer: AnswerTool, text: string): Promise<{ output: unknown } | undefined> {
  const json = text.trim().replace(/^```(?:json)?\n([^]*)\n```$/, "$1");
  const read = parseArguments(answer.isWrapped ? `{"value":${json}}` : json);
  if (read.error !== undefined) return undefined;
  const checked = await checkArguments(answer, read.args);
  return checked.kind === "refused" ? undefined : { output: unwrapValue(answer, checked.args) };
}

/** What the model is told after an answer that holds no value. The name tells it from a question. */
export const answerReminder = () => new HumanMessage({ name: ANSWER_TOOL, content: MODEL_TEXTS.answerReminder });
