import { type BaseMessage, type MessageContent, ToolMessage } from "@langchain/core/messages";
import { reasonOf } from "../errors.js";
import { MODEL_TEXTS } from "../messages/model-texts.js";
import { type Call, normalize } from "../messages/normal.js";
import { asRecord, isError } from "../support/json.js";
import { contentOf, withServerContent } from "./content.js";
import { type Guard, type Tool, hasMcpForm } from "./guard.js";

type Details = Partial<
  Pick<ToolMessage, "status" | "artifact" | "metadata" | "additional_kwargs" | "response_metadata">
>;

/** A result's text, with what was cut from it for the model. */
export function wholeTextOf(result: BaseMessage): string {
  const { text } = normalize(result);
  const { artifact } = result as ToolMessage;
  const whole: unknown = asRecord(artifact).content ?? artifact;
  return typeof whole === "string" && text.endsWith(MODEL_TEXTS.cut(whole.length)) ? whole : text;
}

export const errorMessage = (guard: Guard, call: Call, reason: string, artifact?: unknown) =>
  build(guard, call, `Error: ${reason}`, { status: "error", artifact });

/** The result for a tool's value. A ToolMessage of the tool's own keeps all but its id and name. */
export function resultMessage(
  guard: Guard,
  { call, tool }: { call: Call; tool?: Tool | undefined },
  value: unknown,
  artifact?: unknown,
): ToolMessage {
  if (isError(value)) return errorMessage(guard, call, reasonOf(value));
  const own = ToolMessage.isInstance(value) ? value : undefined;
  const details = {
    status: own?.status,
    artifact: own?.artifact ?? artifact,
    metadata: own ? own.metadata : tool?.metadata,
    additional_kwargs: own?.additional_kwargs,
    response_metadata: own?.response_metadata,
  };
  const said = own ? own.content : value;
  try {
    return build(guard, call, tool && hasMcpForm(tool) ? withServerContent(said, details.artifact) : said, details);
  } catch (error) {
    return errorMessage(guard, call, MODEL_TEXTS.notText(reasonOf(error).split("\n")[0]!));
  }
}

function build({ maxResultLength }: Guard, { id, name }: Call, value: unknown, details: Details): ToolMessage {
  const { content, whole } = contentOf(value, maxResultLength);
  const { status = "success", metadata, additional_kwargs, response_metadata } = details;
  let { artifact } = details;
  if (whole !== undefined) artifact = artifact === undefined ? whole : { content: whole, artifact };
  return new ToolMessage({
    tool_call_id: id,
    name,
    content: content as MessageContent,
    status,
    artifact,
    metadata,
    additional_kwargs,
    response_metadata,
  });
}
