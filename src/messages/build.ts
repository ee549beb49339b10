import {
  AIMessage,
  type BaseMessage,
  ChatMessage,
  HumanMessage,
  type MessageContent,
  SystemMessage,
  ToolMessage,
} from "@langchain/core/messages";
import { type Fields, asRecord, asString } from "../support/json.js";
import { constructorFields } from "../upstream.js";
import { type Call, type Turn, normalize } from "./normal.js";
import { isLangChainMessage, unwrap } from "./shapes.js";

/** LangChain's two lists of calls. An unusable call remembers its place among all of them. */
export function callFields(calls: readonly Call[]) {
  return {
    tool_calls: calls.flatMap(({ id, name, args }) =>
      typeof args === "string" ? [] : [{ type: "tool_call" as const, id, name, args }],
    ),
    invalid_tool_calls: calls.flatMap((call, index) =>
      call.error === undefined ? [] : [{ type: "invalid_tool_call" as const, ...call, index }],
    ),
  };
}

const READ_FIELDS = new Set(
  `role type id name tool_name content reasoning_content reasoning tool_calls invalid_tool_calls tool_call_id status
  artifact additional_kwargs response_metadata usage_metadata`.split(/\s+/),
);

/** An API message's other fields, such as `annotations`, stay in the history. */
const unreadFields = (fields: Fields) =>
  Object.fromEntries(Object.entries(fields).filter(([key, value]) => value != null && !READ_FIELDS.has(key)));

/** A LangChain message that says what `turn` says, with the metadata of `original`. */
export function buildMessage(turn: Turn, original: Fields): BaseMessage {
  // The turn replaces the raw calls and the content blocks that these two describe.
  const { tool_calls: _calls, ...extra } = asRecord(original.additional_kwargs);
  const { output_version: _version, ...metadata } = asRecord(original.response_metadata);
  const common = {
    id: asString(original.id) || undefined,
    name: turn.name || undefined,
    content: (turn.parts ?? turn.textParts ?? turn.text) as MessageContent,
    additional_kwargs: {
      ...(turn.shape === "wire" && unreadFields(original)),
      ...extra,
      ...turn.extras,
      ...(turn.reasoning !== undefined && { reasoning_content: turn.reasoning }),
    },
    response_metadata: turn.reasoningField ? { ...metadata, reasoning_field: turn.reasoningField } : metadata,
  };
  switch (turn.role) {
    case "system":
      return new SystemMessage(common);
    case "user":
      return new HumanMessage(common);
    case "assistant":
      return new AIMessage({ ...common, ...callFields(turn.calls), usage_metadata: turn.usage });
    case "tool": {
      const status = turn.failed ? "error" : "success";
      return new ToolMessage({
        ...common,
        tool_call_id: turn.callId,
        status,
        artifact: original.artifact,
        metadata: original.metadata as Fields | undefined,
      });
    }
    default:
      return new ChatMessage({ ...common, role: turn.role });
  }
}

/** As LangChain's own coercion, but it keeps `reasoning_content` and survives bad arguments. */
export const toMessage = (message: unknown, index?: number): BaseMessage =>
  isLangChainMessage(message)
    ? (message as unknown as BaseMessage)
    : buildMessage(normalize(message, index), unwrap(message).fields);

/** A message of the same class, with some of its fields changed. */
export function copyMessage<M extends BaseMessage>(message: M, changes: Fields): M {
  const fields = Object.entries({ ...constructorFields(message), ...(message as object), ...changes });
  const given = fields.filter(([key, value]) => key !== "type" && !key.startsWith("lc_") && value !== undefined);
  return new (message.constructor as new (fields: Fields) => M)(Object.fromEntries(given));
}

/** The reply with other calls in place of its own. */
export const withCalls = (reply: BaseMessage, calls: Call[]) =>
  buildMessage({ ...normalize(reply), calls }, unwrap(reply).fields);

export const errorResult = ({ id, name }: { id?: string; name: string }, reason: string) =>
  new ToolMessage({ tool_call_id: id ?? "", name, status: "error", content: `Error: ${reason}` });
