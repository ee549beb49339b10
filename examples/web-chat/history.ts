import { AIMessage, type BaseMessage, ToolMessage } from "@langchain/core/messages";
import type { DynamicToolUIPart, UIMessage } from "ai";

/** A thread as useChat shows it. `waiting` holds the ids of the calls that wait for a verdict. */
export function toUIMessages(messages: BaseMessage[], waiting: string[]): UIMessage[] {
  const toolMessages = messages.filter((message) => ToolMessage.isInstance(message));
  const results = new Map(toolMessages.map((result) => [result.tool_call_id, result]));

  function toolPart(toolCallId: string, toolName: string, input: unknown): DynamicToolUIPart {
    const call = { type: "dynamic-tool" as const, toolCallId, toolName, input };
    const result = results.get(toolCallId);
    if (result?.status === "error") return { ...call, state: "output-error", errorText: result.text };
    if (result) return { ...call, state: "output-available", output: result.text };
    if (waiting.includes(toolCallId)) return { ...call, state: "approval-requested", approval: { id: toolCallId } };
    return { ...call, state: "input-available" };
  }

  return messages.flatMap((message): UIMessage[] => {
    const { id = "", text } = message;
    if (message.type === "human") return [{ id, role: "user", parts: [{ type: "text", text }] }];
    if (!AIMessage.isInstance(message)) return [];
    const reasoning = (message.additional_kwargs.reasoning_content ?? "") as string;
    const calls = [...(message.tool_calls ?? []), ...(message.invalid_tool_calls ?? [])];
    const toolParts = calls.map((call) => toolPart(call.id!, call.name ?? "", call.args));
    return [
      { id, role: "assistant", parts: [{ type: "reasoning", text: reasoning }, { type: "text", text }, ...toolParts] },
    ];
  });
}
