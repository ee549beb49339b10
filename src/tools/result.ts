import { type BaseMessage, type MessageContent, ToolMessage } from "@langchain/core/messages";
import { reasonOf } from "../errors.js";
import type { Guard } from "../loops/create-run.js";
import type { Allowed } from "../loops/plan-calls.js";
import { type Call, normalize } from "../messages/normal.js";
import { asRecord, isError } from "../support/json.js";
import { contentOf, cutMark, withServerContent } from "./content.js";
import { isFromServer } from "./guard.js";

type Details = Partial<
  Pick<ToolMessage, "status" | "artifact" | "metadata" | "additional_kwargs" | "response_metadata">
>;

/** A result's text, with what was cut from it for the model. */
export function wholeTextOf(result: BaseMessage): string {
  const { text } = normalize(result);
  const { artifact } = result as ToolMessage;
  const whole: unknown = asRecord(artifact).content ?? artifact;
  return typeof whole === "string" && text.endsWith(cutMark(whole)) ? whole : text;
}

export const failure = (guard: Guard, call: Call, reason: string) =>
  build(guard, call, `Error: ${reason}`, { status: "error" });

/** The result for a tool's value. A ToolMessage of the tool's own keeps all but its id and name. */
export function toResult(guard: Guard, { call, tool }: Allowed, value: unknown, artifact?: unknown): ToolMessage {
  if (isError(value)) return failure(guard, call, reasonOf(value));
  const own = ToolMessage.isInstance(value) ? value : undefined;
  const details = {
    status: own?.status,
    artifact: own?.artifact ?? artifact,
    metadata: own?.metadata,
    additional_kwargs: own?.additional_kwargs,
    response_metadata: own?.response_metadata,
  };
  const said = own ? own.content : value;
  try {
    return build(guard, call, isFromServer(tool) ? withServerContent(said, details.artifact) : said, details);
  } catch (error) {
    return failure(
      guard,
      call,
      `The tool ran, but its result cannot be sent as text: ${reasonOf(error).split("\n")[0]}.`,
    );
  }
}

function build({ maxResultLength }: Guard, { id, name }: Call, value: unknown, details: Details): ToolMessage {
  const { content, whole } = contentOf(value, maxResultLength);
  let { artifact } = details;
  if (whole !== undefined) artifact = artifact === undefined ? whole : { content: whole, artifact };
  const status = details.status ?? "success";
  return new ToolMessage({ ...details, tool_call_id: id, name, content: content as MessageContent, status, artifact });
}
