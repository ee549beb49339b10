// What one item of a learner's array says, whether or not it is a message.
import { type AIMessage, type ToolMessage, coerceMessageLikeToMessage } from "@langchain/core/messages";
import { brief } from "./mistake.ts";

export interface Said {
  /** Undefined for something that is no message. */
  type: string | undefined;
  content: unknown;
  calls: string[];
  reasoning: unknown;
  callId: string | undefined;
  isError: boolean;
}

function asMessage(item: unknown): Partial<AIMessage | ToolMessage> {
  // LangChain would read a bare string as the user's words.
  if (typeof item !== "object") return { content: item as string };
  if ("lc_kwargs" in Object(item)) return item as AIMessage;
  try {
    return coerceMessageLikeToMessage(item as AIMessage) as AIMessage;
  } catch {
    return { content: item as never };
  }
}

export function readSaid(item: unknown): Said {
  const message = asMessage(item);
  const { tool_calls: calls = [], additional_kwargs: extra } = message as Partial<AIMessage>;
  const { tool_call_id: callId, status } = message as Partial<ToolMessage>;
  return {
    type: message.type,
    content: message.content,
    calls: calls.map(({ name, args, id }) => `${name}(${JSON.stringify(args)}) id=${id}`),
    reasoning: extra?.reasoning_content,
    callId,
    isError: status === "error",
  };
}

const CLASSES: Record<string, string> = { human: "Human", ai: "AI", tool: "Tool", system: "System" };

export function describeSaid({ type, content, calls, callId, isError }: Said): string {
  const text = brief(content, 120);
  if (!type) return text;
  const parts = [text, ...calls, ...(type === "tool" ? [`tool_call_id=${callId}`] : [])];
  return `${CLASSES[type] ?? type}Message ${parts.join(", ")}${isError ? ', status="error"' : ""}`;
}
