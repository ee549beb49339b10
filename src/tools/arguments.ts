import type { BaseMessage } from "@langchain/core/messages";
import { Validator } from "@langchain/core/utils/json_schema";
import {
  type InteropZodType,
  interopParseAsync,
  isInteropZodError,
  isInteropZodSchema,
} from "@langchain/core/utils/types";
import { prettifyError } from "zod/v4/core";
import { findByName } from "../deepseek/tool-names.js";
import { MODEL_TEXTS } from "../messages/model-texts.js";
import { type Call, normalize } from "../messages/normal.js";
import { explainBadArguments } from "../messages/wire.js";
import { withinTime } from "../support/abort.js";
import { type Fields, copyData, stableJson } from "../support/json.js";
import { type Allowed, type Guard, type Planned, type Refused, type Tool, hasMcpForm, refuseCall } from "./guard.js";
import { findStrippedKey, findUndeclaredKey } from "./stray-keys.js";

/** Finds each call's tool, and checks its arguments. A schema may ask a database, so this has a timeout too. */
export async function checkCalls(guard: Guard, reply: BaseMessage, calls: readonly Call[]): Promise<Planned[]> {
  const { toolTimeout, config } = guard;
  const checked: Planned[] = [];
  const checking = Promise.all(
    calls.map(async (call, index) => (checked[index] = await checkCall(guard, reply, call))),
  );
  await withinTime(checking, toolTimeout, config.signal).catch(() => {});
  const late = config.signal?.aborted ? MODEL_TEXTS.stoppedBefore : MODEL_TEXTS.slowSchema(toolTimeout);
  return calls.map((call, index) => checked[index] ?? refuseCall(call, late));
}

async function checkCall({ tools }: Guard, reply: BaseMessage, given: Call): Promise<Planned> {
  const tool = findByName(tools, given.name);
  if (!tool) {
    const offered = tools.map(({ name }) => name);
    return refuseCall(given, MODEL_TEXTS.unknownTool(given.name, offered));
  }
  if (given.error !== undefined) return refuseCall(given, explainBadArguments(given));
  const isAnswerTool = "isWrapped" in tool;
  if (isAnswerTool && normalize(reply).calls.length > 1) return refuseCall(given, MODEL_TEXTS.answerNotAlone);
  const call = { ...given, name: tool.name };
  const checked = await checkArguments(tool, given.args);
  return checked.kind === "allowed"
    ? { kind: "allowed", call, tool, args: checked.args }
    : refuseCall(call, checked.reason);
}

type Checked = Pick<Allowed, "kind" | "args"> | Omit<Refused, "call">;

/** The arguments that the tool will get, or what the model is told instead. No key is ever stripped. */
export async function checkArguments(tool: Tool, given: Fields): Promise<Checked> {
  const { schema } = tool;
  const refuse = (reason: string): Checked => ({ kind: "refused", reason });
  const allowUnless = (stray: string | undefined, args: unknown): Checked =>
    stray ? refuse(MODEL_TEXTS.strayKey(stray)) : { kind: "allowed", args };
  // A tool that changes its arguments must not change the history.
  const own = copyData(given);
  try {
    if (isInteropZodSchema(schema)) {
      const args: unknown = await interopParseAsync(schema, own);
      return allowUnless(await findStrippedKey(schema, given, args), args);
    }
    const { errors } = new Validator(schema as object).validate(own);
    const details = errors.map(({ keywordLocation, error }) => `${keywordLocation}: ${error}`).join("\n");
    if (details) return refuse(`${MODEL_TEXTS.schemaMismatch}\nDetails: ${details}`);
    // An MCP server's own schema strips the keys that it does not know.
    return allowUnless(findUndeclaredKey(schema as Fields, given, hasMcpForm(tool)), own);
  } catch (error) {
    const details = isInteropZodError(error) ? `\n\n${prettifyError(error as never)}` : "";
    return refuse(MODEL_TEXTS.schemaMismatch + details);
  }
}

/** For a tool that parses its input again: an input from which it gets exactly `args`, even if a default is random. */
export async function inputThatGives(tool: Tool, args: unknown, given: unknown): Promise<unknown> {
  if (!isInteropZodSchema(tool.schema)) return args;
  for (const input of [copyData(given), args]) {
    const again: unknown = await interopParseAsync(tool.schema as InteropZodType, input).catch(() => undefined);
    if (stableJson(again) === stableJson(args)) return input;
  }
  throw new Error(MODEL_TEXTS.unsteadySchema);
}
