import { type Fields, asArray, asRecord, asString } from "../support/json.js";
import { profileOf } from "./models.js";

/** The switch wins over the effort, and the effort over the model's default. */
export function isThinking({ thinking, reasoning_effort: effort, model }: Fields): boolean {
  const { type } = asRecord(thinking);
  if (type !== undefined) return type !== "disabled";
  return effort == null ? profileOf(model)?.reasoningOutput !== false : effort !== "none";
}

export const forcesTool = ({ tool_choice: choice }: Fields) => choice != null && choice !== "auto" && choice !== "none";

/** The name of the one tool that must be called, or "". */
export const chosenTool = (body: Fields) => asString(asRecord(asRecord(body.tool_choice).function).name);

/** A tool that the server runs itself, such as `{ type: "deepseek_read_url" }`. */
export const isServerTool = (tool: unknown): tool is { type: string } =>
  asString(asRecord(tool).type).startsWith("deepseek_");

export const hasTools = (body: Fields) => asArray(body.tools).length > 0;

/** The `function` of each tool that the client runs. */
export const functionsOf = (body: Fields) =>
  asArray(body.tools)
    .filter((tool) => !isServerTool(tool))
    .map((tool) => asRecord(asRecord(tool).function));

export const toolNames = (body: Fields) => functionsOf(body).map(({ name }) => asString(name));
