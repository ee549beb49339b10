// The changes to a solution that leave it right, under the reason why.
export const EQUIVALENT = {
  subtract: { "LangChain turns a number into the result's text.": ["String(from - take) → from - take"] },
  answerCalls: {
    "The id joins a result to its call, so the order is free.": [
      "answers.push(new ToolMessage({ content, tool_call_id: call.id! })) → answers.unshift(new ToolMessage({ content, tool_call_id: call.id! }))",
    ],
    "An AIMessage always has the array. Only its type says otherwise.": ["reply.tool_calls ?? [] → reply.tool_calls"],
  },
  sturdyLoop: {
    "The task asks for no status, and the model is not sent it.": ['"error" → ""', 'status: "error" → ...{}'],
  },
  testOrder: {
    "Any order tests the tool.": ['"tea" → ""', "2 → 1", "2 → 3"],
    "An open fake server holds no process, and changes no snapshot.": [
      "await fake.close() → fake.close()",
      "await fake.close(); → (removed)",
    ],
  },
};
