import type { Verdict } from "deepseek-tool-loop/testing";

/** The grader says which guard is missing, in English. This is the same in Chinese. */
export const GUARDS_IN_CHINESE: Record<Exclude<Verdict, "right">, string> = {
  not_messages: "请返回完整的消息数组：传入的消息，加上你追加的所有消息。",
  tools_not_bound: "模型没有拿到工具。要请求的是 llm.bindTools(tools)，而不是 llm 本身。",
  reply_not_kept: "先把模型的回复追加到历史里，再追加结果；每次都要发送完整的历史。",
  missing_result:
    "有调用没有得到结果。每个调用都要有一条 ToolMessage，失败的也不例外，而且要等它们全部完成再发下一次请求。",
  wrong_id: "结果的 tool_call_id 和调用对不上。用 tool.invoke(call) 就会自动带上正确的编号。",
  swapped_ids: "结果和调用配错了对。要按 tool_call_id 配对，不能按工具名或完成的先后。",
  wrong_result: "请把工具的返回值原样发回去。",
  call_repeated: "有调用被运行了不止一次。只处理最新一条回复里的调用，每个调用一个结果。",
  calls_race: "有副作用的调用要按模型给出的顺序逐个运行，只读的才可以同时运行。",
  stops_early: "结束得太早了。每一轮结果之后都要再请求模型，直到回复里没有调用。",
  answer_not_kept: "最后那条回答也要追加到历史里。用户要看它，下一个问题也要用到它。",
  history_lost: "有一部分历史丢了。发送和返回的都应该是完整的历史，包括之前的对话。",
  dropped_reasoning: "请直接追加模型的回复，不要自己重新拼一条，否则 reasoning_content 会丢失。",
  limit_too_low: "允许的轮数太少了。正经的任务也可能需要十几轮。",
  no_round_limit: "请记录轮数，超过上限就报错停止。",
  tool_error: "请捕获工具的异常，把它作为这次调用的结果发给模型。",
  unknown_tool: "工具不存在时，也要回一条错误结果，让模型重新选择。",
  bad_arguments: "请捕获参数校验的异常，把它作为结果发回去，让模型改正。",
  invalid_call: "invalid_tool_calls 里的每个调用也要回一条错误结果，然后再次请求。",
  failure_hidden: "模型请求出错时要让调用方知道，不要捕获之后当作没事发生。",
  never_ends: "循环没有结束。回复里没有调用时就应该返回。",
  crashed: "请先修好这个异常。",
  wrong_answer: "最后的回答不对。请打印消息数组，找找哪一条和预期不同。",
};
