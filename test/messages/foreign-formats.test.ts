import { AIMessage } from "@langchain/core/messages";
import { checkMessages, repairMessages } from "deepseek-tool-loop";
import { formatMessages } from "deepseek-tool-loop/testing";
import { result, user } from "../histories.js";

describe.each([
  ["checkMessages", checkMessages],
  ["repairMessages", repairMessages],
  ["formatMessages", formatMessages],
])("%s", (_, read) => {
  test.each([
    ["Anthropic", { role: "assistant", content: [{ type: "tool_use", id: "a", name: "f", input: {} }] }],
    ["Anthropic", user([{ type: "tool_result", tool_use_id: "a", content: "3" }])],
    ["Anthropic", { type: "human", content: [{ type: "tool_result", tool_use_id: "a", content: "3" }] }],
    ["Vercel AI SDK", { role: "tool", content: [{ type: "tool-result", toolCallId: "a", output: 3 }] }],
    ["Vercel AI SDK", { role: "assistant", parts: [{ type: "text", text: "Hi" }] }],
    ["Vercel AI SDK", { role: "assistant", content: "", toolInvocations: [{ toolCallId: "a" }] }],
    ["Gemini", { role: "model", parts: [{ text: "Hi" }] }],
    ["Responses", { type: "function_call_output", call_id: "a", output: "3" }],
    ["Responses", user([{ type: "input_text", text: "Hi" }])],
    ["Bedrock", user([{ toolResult: { toolUseId: "a" } }])],
    ["camelCase", { role: "tool", toolCallId: "a", content: "3" }],
    ["old function-calling", { role: "assistant", content: null, function_call: { name: "f" } }],
    ["Ollama", { ...user(), images: ["AQID"] }],
    ['"message" and no "content"', { role: "CHATBOT", message: "Hi" }],
  ])("refuses %s by name: %j", (format, message) => {
    const refusal = { code: "invalid_history", message: expect.stringMatching(`^messages\\[1\\] is in .*${format}`) };
    expect(() => read([user(), message])).toThrow(expect.objectContaining(refusal));
  });

  test("refuses an object, and says where the messages are", () => {
    expect(() => read({ messages: [user()] })).toThrow(/pass its \.messages/i);
  });
});

test("LangChain's own message with Anthropic's blocks is read", () => {
  const reply = new AIMessage({ content: [{ type: "tool_use", id: "a", name: "f", input: {} }] });
  expect(checkMessages([user(), reply, result("a")])).toEqual([]);
});
