import type { BaseMessage } from "@langchain/core/messages";
import { ToolLoopError } from "../errors.js";
import { checkContent, requireSendable } from "../messages/check.js";
import { type Turn, normalizeAll } from "../messages/normal.js";
import { withUnusableCallsAnswered } from "../messages/repair.js";
import { type WireMessage, toWire } from "../messages/wire.js";
import { type Fields, asArray, asRecord, asString } from "../support/json.js";
import { type Body, writeBody } from "./body.js";
import { isOllama, thinkingSwitch } from "./dialects.js";
import { canSee, profileOf } from "./models.js";
import { chosenTool, hasTools, isServerTool, isThinking, toolNames } from "./request-body.js";
import { aliasesFor, requireToolNames } from "./tool-names.js";
import { withObjectRoot } from "./tool-schema.js";

export interface EncodedRequest {
  body: Body;
  history: Turn[];
  /** The name that was sent for each tool whose own name DeepSeek would refuse. */
  aliases: Map<string, string>;
}

/** A request that DeepSeek accepts, or an error that says why there is none. */
export function encodeRequest(baseURL: string, params: Fields, messages: BaseMessage[]): EncodedRequest {
  const { model } = params;
  if (asRecord(params.response_format).type === "json_schema" && profileOf(model)) {
    throw new ToolLoopError(
      "invalid_options",
      `${String(model)} does not take the response_format "json_schema". Use withStructuredOutput's default method, or toolStrategy.`,
    );
  }
  const names = toolNames(params);
  requireToolNames(names);
  const aliases = aliasesFor(names);
  const sources = withUnusableCallsAnswered(messages);
  const history = normalizeAll(sources);
  const sees = canSee(model);
  requireSendable(history, checkContent(history, sees));

  const withReasoning = hasTools(params) && isThinking(params);
  const ollama = isOllama(baseURL, model);
  const wire = history.map((turn) => {
    const message = toWire(turn, withReasoning, sees);
    if (turn.reasoning && (ollama || turn.reasoningField === "reasoning")) message.reasoning = turn.reasoning;
    if (aliases.size > 0) rename(message, aliases);
    return message;
  });
  const fields = { ...params, ...thinkingSwitch(baseURL, params), ...encodeTools(params, aliases) };
  return { body: writeBody(fields, wire, sources), history, aliases };
}

function encodeTools(params: Fields, aliases: Map<string, string>): Fields | undefined {
  if (!hasTools(params)) return undefined;
  const tools = asArray(params.tools).map((tool) => {
    if (isServerTool(tool)) return tool;
    const given = asRecord(asRecord(tool).function);
    const name = aliases.get(asString(given.name)) ?? given.name;
    return {
      ...asRecord(tool),
      function: { ...given, name, parameters: withObjectRoot(given.parameters, given.name) },
    };
  });
  const name = aliases.get(chosenTool(params));
  return name ? { tools, tool_choice: { type: "function", function: { name } } } : { tools };
}

function rename(message: WireMessage, aliases: Map<string, string>): void {
  if (message.role === "tool" && message.name) message.name = aliases.get(message.name) ?? message.name;
  for (const { function: call } of message.tool_calls ?? []) call.name = aliases.get(call.name) ?? call.name;
}
