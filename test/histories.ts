import { AIMessage, HumanMessage, ToolMessage } from "@langchain/core/messages";

export const user = (content = "Go.") => ({ role: "user", content });
export const asks = (...ids) => ({
  role: "assistant",
  content: null,
  reasoning_content: "Why not.",
  tool_calls: ids.map((id) => ({ id, type: "function", function: { name: "add", arguments: '{"a": 1, "b": 2}' } })),
});
export const result = (id, content = "3") => ({ role: "tool", tool_call_id: id, content });

export const conversation = ([first, second] = ["a", "b"]) => [
  new HumanMessage("Go."),
  new AIMessage({
    content: "",
    additional_kwargs: { reasoning_content: "Two calls." },
    usage_metadata: { input_tokens: 9, output_tokens: 4, total_tokens: 13 },
    tool_calls: [
      { id: first, name: "multiply", args: { a: 3, b: 2 } },
      { id: second, name: "add", args: { a: 11, b: 4 } },
    ],
  }),
  new ToolMessage({ tool_call_id: first, name: "multiply", content: "6" }),
  new ToolMessage({ tool_call_id: second, name: "add", content: "15" }),
  new AIMessage("6\n15"),
];
