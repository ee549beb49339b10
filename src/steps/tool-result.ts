import { type MessageContent, ToolMessage } from "@langchain/core/messages";
import { reasonOf } from "../errors.js";
import type { Call } from "../messages/normal.js";
import { contentOf, withServerContent } from "./content.js";
import type { Guard } from "./create-run.js";
import type { Allowed } from "./plan-calls.js";
import { isError } from "./text.js";
import { type Tool, isFromServer, returnsArtifact } from "./tools.js";

type Details = Partial<
  Pick<ToolMessage, "status" | "artifact" | "metadata" | "additional_kwargs" | "response_metadata">
>;

/** A tool's value and artifact; undefined if it promised both and gave something else. */
export function splitArtifact(tool: Tool, returned: unknown): unknown[] | undefined {
  if (!returnsArtifact(tool)) return [returned];
  return Array.isArray(returned) && returned.length === 2 ? returned : undefined;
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
