/** For each fault that the grader knows, the guard that is missing. The ids are stable: programs may rely on them. */
export const GUARDS = {
  not_messages: "Return the whole array of messages: those that you were given, and all that you added.",
  tools_not_bound: "Offer the tools: ask model.bindTools(tools), and not the bare model.",
  reply_not_kept: "Append the model's reply to the history before its results, and send the whole history each time.",
  missing_result:
    "Answer every call of a reply with a ToolMessage, a failed call too, and await them all before you ask again.",
  wrong_id: "Give each result the tool_call_id of its own call. tool.invoke(toolCall) does that for you.",
  swapped_ids:
    "Join each result to its call by tool_call_id, and not by the tool's name or by the order in which they finish.",
  wrong_result: "Send back what the tool returned, unchanged.",
  call_repeated: "Run each call once: take only the calls of the latest reply, and add one result for each.",
  calls_race: "Run calls with effects one at a time, in the model's order. Only read-only calls may run together.",
  stops_early: "Ask again after every round of results, until a reply has no calls.",
  answer_not_kept: "Append the final reply too. The user reads it, and the next question builds on it.",
  history_lost: "Send and return the whole history, with the earlier turns and not only the new messages.",
  dropped_reasoning:
    "Append the reply itself, and not a new message made from its content and calls, so that reasoning_content goes back.",
  limit_too_low: "Allow more rounds. An honest task can take 15 or more; runManual allows 50.",
  no_round_limit: "Count the rounds, and stop with an error at a limit of at most 100.",
  tool_error: "Catch a tool's error, and send it to the model as that call's result.",
  unknown_tool: "Answer a call to an unknown tool with an error result, so that the model can choose again.",
  bad_arguments:
    "Catch the schema error of tool.invoke, and send it as the result, so that the model can correct itself.",
  invalid_call: "Answer each of a reply's invalid_tool_calls with an error result, and ask again.",
  failure_hidden: "Let the model's error reach the caller. Do not catch it and return as if all were well.",
  never_ends: "Return when a reply has no calls, and wait for nothing that may never come.",
  crashed: "Fix the error that the loop throws.",
  wrong_answer: "Compare the messages with those of the graph, and look at the first difference.",
};

export type Verdict = "right" | keyof typeof GUARDS;
