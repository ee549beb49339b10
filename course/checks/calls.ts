import { AIMessage, type ToolCall, ToolMessage } from "@langchain/core/messages";
import type { StructuredToolInterface } from "@langchain/core/tools";
import { add, multiply } from "deepseek-tool-loop";
import type { Words } from "../language.ts";
import { simpleTool } from "./fixtures.ts";
import { Mistake, asFunction, brief, firstLine, need } from "./mistake.ts";

const callOf = (name: string, args: ToolCall["args"], id: string): ToolCall => ({ type: "tool_call", name, args, id });
const describe = ({ name, args }: ToolCall) => `${name}(${Object.values(args).join(", ")})`;

export async function checkRunCall(answer: unknown): Promise<Words> {
  const runCall = asFunction<[StructuredToolInterface[], ToolCall]>(answer, "runCall");
  let runs = 0;
  const tools = [multiply, add, simpleTool("getTime", () => (runs++, "12:00"))];

  for (const [call, expected] of [
    [callOf("multiply", { a: 3, b: 2 }, "call_k7"), "6"],
    [callOf("add", { a: 11, b: 4 }, "call_q2"), "15"],
    [callOf("getTime", {}, "call_z9"), "12:00"],
  ] as const) {
    const what = describe(call);
    const result = await runCall(tools, call).catch((error: unknown) => {
      const isThird = call.name === "getTime";
      throw new Mistake(
        `for ${what} your code threw: ${firstLine(error)}${isThird ? " (Look in the tools that you are given, and keep the name's capitals.)" : ""}`,
        `执行 ${what} 时抛出了异常：${firstLine(error)}${isThird ? "（请在传入的 tools 里查找，并且不要改动名字的大小写。）" : ""}`,
        error,
      );
    });
    need(
      result !== expected,
      `for ${what} you return the bare value ${expected}. Give invoke the whole call, not only its args.`,
      `${what} 只返回了裸值 ${expected}。请把整个 call 交给 invoke，而不只是 args。`,
    );
    need(
      ToolMessage.isInstance(result),
      `for ${what} you return ${brief(result)}, not a ToolMessage.`,
      `${what} 返回的是 ${brief(result)}，应该是 ToolMessage。`,
    );
    need(
      result.text === expected,
      `${what} gave ${brief(result.content)}, not ${expected}. Is it the tool that the call names?`,
      `${what} 得到 ${brief(result.content)}，应该是 ${expected}。用的是 call 指名的那个工具吗？`,
    );
    need(
      result.tool_call_id === call.id,
      `the result of ${what} does not carry its call's id.`,
      `${what} 的结果没有带上这次调用的 id。`,
    );
  }
  need(
    runs === 1,
    `getTime ran ${runs} times. Run only the tool that is asked for, once.`,
    `getTime 运行了 ${runs} 次。只运行被点名的工具，而且只运行一次。`,
  );

  const complaint = await runCall(tools, callOf("divide", { a: 6, b: 3 }, "call_m4")).then(() => "", firstLine);
  need(
    complaint.includes("divide"),
    'there is no tool named "divide". For such a call, throw an error that says the name.',
    '没有叫 "divide" 的工具。遇到这种调用，请抛出一个写明工具名的错误。',
  );
  return {
    en: "Three calls reached the right tools, and an unknown name got a clear error.",
    zh: "三次调用都找对了工具，不存在的工具也得到了清楚的报错。",
  };
}

const valueOf = (name: string, { a, b }: ToolCall["args"]) => (name === "add" ? a + b : a * b) as number;

function checkResults(calls: ToolCall[], returned: unknown): void {
  need(
    Array.isArray(returned),
    `return an array of ToolMessage, not ${brief(returned)}.`,
    `应该返回 ToolMessage 数组，现在是 ${brief(returned)}。`,
  );
  const results: unknown[] = returned;
  need(
    !results.some((each) => each instanceof Promise),
    "the array holds promises. Await them first.",
    "数组里装的是 Promise，请先 await。",
  );
  need(
    results.every((each) => ToolMessage.isInstance(each)),
    "each result must be a ToolMessage.",
    "每个结果都应该是 ToolMessage。",
  );
  need(
    results.length === calls.length,
    `the reply has ${calls.length} calls, and you return ${results.length} results. Each call needs exactly one.`,
    `回复里有 ${calls.length} 个调用，你返回了 ${results.length} 个结果。每个调用都要恰好一个结果。`,
  );
  for (const { tool_call_id: id } of results) {
    need(
      calls.some((call) => call.id === id),
      `no call has the id ${brief(id)}. Copy each id from its call.`,
      `没有哪个调用的 id 是 ${brief(id)}。id 要从对应的调用里原样抄过来。`,
    );
  }
  for (const call of calls) {
    const [what, expected] = [describe(call), String(valueOf(call.name, call.args))];
    const result = results.find((each) => each.tool_call_id === call.id);
    need(
      result,
      `${what} has no result, because one id is used twice. Two calls can ask for the same tool.`,
      `${what} 没有结果，因为有一个 id 被用了两次。同一个工具可能被调用不止一次。`,
    );
    const { content } = result;
    need(
      typeof content === "string",
      `content must be a string, not ${brief(content)}. Use String(…).`,
      `content 应该是字符串，现在是 ${brief(content)}。请用 String(…) 转换。`,
    );
    need(
      content !== "[object Promise]",
      'content is "[object Promise]". Await compute.',
      'content 成了 "[object Promise]"。compute 前面少了 await。',
    );
    const owner = calls.find((each) => String(valueOf(each.name, each.args)) === content) ?? call;
    need(
      owner === call,
      `the ids are swapped: ${content} is the result of ${describe(owner)}, but it is filed under ${what}. The server would accept this, and the answer would be wrong.`,
      `id 配错了：${content} 是 ${describe(owner)} 的结果，却记在了 ${what} 名下。服务器不会报错，但答案会是错的。`,
    );
    need(
      content === expected,
      `the result of ${what} is ${brief(content)}, not "${expected}".`,
      `${what} 的结果是 ${brief(content)}，应该是 "${expected}"。`,
    );
  }
}

export async function checkAnswerCalls(answer: unknown): Promise<Words> {
  const answerCalls = asFunction<[AIMessage, unknown]>(answer, "answerCalls");
  // A product is slower than a sum, so results that are taken as they finish come out of order.
  const compute = (name: string, args: ToolCall["args"]) =>
    new Promise((resolve) => setTimeout(resolve, name === "add" ? 0 : 10, valueOf(name, args)));
  for (const calls of [
    [callOf("multiply", { a: 3, b: 2 }, "call_k7"), callOf("add", { a: 11, b: 4 }, "call_q2")],
    [
      callOf("add", { a: 1, b: 2 }, "call_x"),
      callOf("multiply", { a: 7, b: 8 }, "call_c"),
      callOf("add", { a: 20, b: 22 }, "call_m"),
    ],
    [],
  ]) {
    checkResults(calls, await answerCalls(new AIMessage({ content: "", tool_calls: structuredClone(calls) }), compute));
  }
  return {
    en: "Each result is under its own call's id, even when one tool is called twice.",
    zh: "每个结果都记在了自己的调用名下，同一个工具被调用两次也没有弄混。",
  };
}
