import { Validator } from "@langchain/core/utils/json_schema";
import {
  type InteropZodType,
  interopParseAsync,
  isInteropZodError,
  isInteropZodSchema,
} from "@langchain/core/utils/types";
import { prettifyError } from "zod/v4/core";
import { type Fields, copyJson, stableJson } from "../support/json.js";
import { type Tool, isFromServer } from "./guard.js";
import { findStrippedKey, findUndeclaredKey } from "./stray-keys.js";

// LangChain's own words, which users' snapshots hold.
const MISMATCH = "Received tool input did not match expected schema";

export const UNSTEADY = "The call was not run: its schema gives other arguments each time that it reads them.";

type Checked = { args: unknown } | { refusal: string };

/** The arguments that the tool will get, or what the model is told instead. No key is ever stripped. */
export async function checkArguments(tool: Tool, given: Fields): Promise<Checked> {
  const { schema } = tool;
  // A tool that changes its arguments must not change the history.
  const own = copyJson(given);
  const unless = (stray: string | undefined, args: unknown) =>
    stray ? { refusal: `The call was not run. ${stray}` } : { args };
  try {
    if (isInteropZodSchema(schema)) {
      const args: unknown = await interopParseAsync(schema, own);
      return unless(await findStrippedKey(schema, given, args), args);
    }
    const { errors } = new Validator(schema as object).validate(own);
    const details = errors.map(({ keywordLocation, error }) => `${keywordLocation}: ${error}`).join("\n");
    if (details) return { refusal: `${MISMATCH}\nDetails: ${details}` };
    // An MCP server's own schema strips the keys that it does not know.
    return unless(findUndeclaredKey(schema as Fields, given, isFromServer(tool)), own);
  } catch (error) {
    return { refusal: isInteropZodError(error) ? `${MISMATCH}\n\n${prettifyError(error as never)}` : MISMATCH };
  }
}

/** For a tool that parses its input again: an input from which it gets exactly `args`, even if a default is random. */
export async function inputThatGives(tool: Tool, args: unknown, given: unknown): Promise<unknown> {
  if (!isInteropZodSchema(tool.schema)) return args;
  for (const input of [copyJson(given), args]) {
    const again: unknown = await interopParseAsync(tool.schema as InteropZodType, input).catch(() => undefined);
    if (stableJson(again) === stableJson(args)) return input;
  }
  throw new Error(UNSTEADY);
}
