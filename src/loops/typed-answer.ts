import { type BaseMessage, HumanMessage } from "@langchain/core/messages";
import { tool } from "@langchain/core/tools";
import { toJsonSchema } from "@langchain/core/utils/json_schema";
import { type InteropZodType, interopParseAsync, isZodSchemaV4 } from "@langchain/core/utils/types";
import { z as z3 } from "zod/v3";
import { z } from "zod/v4";
import { ToolLoopError, reasonOf } from "../errors.js";
import { parseArguments } from "../messages/arguments.js";
import { asRecord } from "../support/json.js";
import { checkArguments } from "../tools/arguments.js";
import type { Tool } from "../tools/guard.js";

export const ANSWER_TOOL = "final_answer";

/**
 * A typed answer is a call to one more tool. So thinking stays on, since no tool is forced, and a
 * wrong value goes back to the model as any wrong arguments do. Arguments are always an object, so
 * another kind of value stands under the key `value`.
 */
export type AnswerTool = Tool & { isWrapped: boolean };

export function answerTool(output: InteropZodType): AnswerTool {
  const isWrapped = !describesObject(output);
  const wrap = isZodSchemaV4(output) ? z.object : z3.object;
  const answer = tool(() => "Accepted.", {
    name: ANSWER_TOOL,
    description: "Give your final answer. Always end with this tool and not with text. Call it alone, and once.",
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
  const parsed = await interopParseAsync(answer.schema as InteropZodType, args);
  return answer.isWrapped ? asRecord(parsed).value : parsed;
}

/** Models also write the value as text, with or without a fence. It must pass the same checks. */
export async function outputOfText(answer: AnswerTool, text: string): Promise<{ output: unknown } | undefined> {
  const json = text.trim().replace(/^```(?:json)?\n([^]*)\n```$/, "$1");
  const read = parseArguments(answer.isWrapped ? `{"value":${json}}` : json);
  if (read.error !== undefined) return undefined;
  const checked = await checkArguments(answer, read.args);
  return "refusal" in checked ? undefined : { output: answer.isWrapped ? asRecord(checked.args).value : checked.args };
}

/** What the model is told after an answer that holds no value. The name tells it from a question. */
export const answerReminder = () =>
  new HumanMessage({
    name: ANSWER_TOOL,
    content: `That answer does not have the required form. Give it by calling the tool ${ANSWER_TOOL}.`,
  });

export const isReminder = (message: BaseMessage | undefined) =>
  message?.type === "human" && message.name === ANSWER_TOOL;
