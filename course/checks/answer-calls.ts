import { AIMessage, type ToolCall } from "@langchain/core/messages";
import type { Words } from "../language.ts";
import { Dice, callId, simplerLists, tryCases } from "./cases.ts";
import { asFunction, brief, need } from "./mistake.ts";
import { describeSaid, readSaid } from "./said.ts";

interface Reply {
  text: string;
  calls: ToolCall[];
}

const OPERATIONS: Record<string, (a: number, b: number) => number> = {
  add: (a, b) => a + b,
  multiply: (a, b) => a * b,
  divideBy: (a, b) => a / b,
};
const valueOf = ({ name, args }: Pick<ToolCall, "name" | "args">) => OPERATIONS[name]!(args.a, args.b);
const describe = ({ name, args }: ToolCall) => `${name}(${Object.values(args).join(", ")})`;

// A product is slower than the others, so results that are taken as they finish come out of order.
function compute(name: string, args: ToolCall["args"]): Promise<number> {
  need(
    typeof name === "string" && Object.hasOwn(OPERATIONS, name) && typeof args?.a === "number",
    `compute takes a call's name and its args. It was given ${brief(name)} and ${brief(args)}.`,
    `compute 要的是调用的 name 和 args，收到的却是 ${brief(name)} 和 ${brief(args)}。`,
  );
  const value = valueOf({ name, args });
  return name === "multiply" ? new Promise((resolve) => setTimeout(resolve, 1, value)) : Promise.resolve(value);
}

function generateReplies(): Reply[] {
  const dice = new Dice();
  let serial = 0;
  const call = (name: string, a: number, b: number): ToolCall => ({
    type: "tool_call",
    id: callId(serial++),
    name,
    args: { a, b },
  });
  const anyCall = () => call(dice.pick(Object.keys(OPERATIONS)), dice.between(-9, 30), dice.between(1, 9));
  return [
    { text: "", calls: [call("multiply", 3, 2), call("add", 11, 4)] },
    { text: "", calls: [call("multiply", 0, 5), call("multiply", 0, 5)] },
    ...Array.from({ length: 24 }, (_, index) => ({
      text: dice.pick(["", "One moment."]),
      calls: dice.list(index >> 1, index >> 1, anyCall),
    })),
  ];
}

function checkResults(calls: ToolCall[], returned: unknown): void {
  need(
    Array.isArray(returned),
    `return an array of ToolMessage, not ${brief(returned)}.`,
    `应该返回 ToolMessage 数组，现在是 ${brief(returned)}。`,
  );
  const results = Array.from(returned, readSaid);
  for (const result of results) {
    const { type, content, callId: id } = result;
    need(
      !(content instanceof Promise) && content !== "[object Promise]",
      `there is a Promise where a ${type ? "value" : "message"} belongs. An await is missing.`,
      `该放${type ? "数值" : "消息"}的地方放的是 Promise，少了 await。`,
    );
    need(
      type === "tool",
      `each result must be a ToolMessage, not ${describeSaid(result)}.`,
      `每个结果都应该是 ToolMessage，现在是 ${describeSaid(result)}。`,
    );
    need(
      typeof content === "string",
      `content must be a string, not ${brief(content)}.${typeof content === "number" ? " Use String(…)." : ""}`,
      `content 应该是字符串，现在是 ${brief(content)}。${typeof content === "number" ? "请用 String(…) 转换。" : ""}`,
    );
    need(
      calls.some((call) => call.id === id),
      `a result's tool_call_id is ${brief(id)}, and no call has that id.`,
      `有个结果的 tool_call_id 是 ${brief(id)}，没有哪个调用是这个 id。`,
    );
  }
  need(
    results.length === calls.length,
    `each call needs exactly one result. Calls: ${calls.length}. Results: ${results.length}.`,
    `回复里有 ${calls.length} 个调用，你返回了 ${results.length} 个结果。每个调用都要恰好一个结果。`,
  );
  const resultOf = ({ id }: ToolCall) => results.find((each) => each.callId === id)?.content;
  const unanswered = calls.filter((call) => resultOf(call) === undefined).map(describe)[0];
  need(
    !unanswered,
    `${unanswered} has no result, because another call's id is used twice. Only its own id joins a result to a call.`,
    `${unanswered} 没有结果，因为另一个调用的 id 被用了两次。结果只能靠各自的 id 和调用配对。`,
  );
  for (const call of calls) {
    const [what, expected, content] = [describe(call), String(valueOf(call)), resultOf(call)];
    if (content === expected) continue;
    const owner = calls.find((each) => String(valueOf(each)) === content && resultOf(each) === expected);
    need(
      !owner,
      `the ids are swapped: ${brief(content)} is the result of ${owner && describe(owner)}, but it is filed under ${what}. The server would accept this, and the answer would be wrong.`,
      `id 配错了：${brief(content)} 是 ${owner && describe(owner)} 的结果，却记在了 ${what} 名下。服务器不会报错，但答案会是错的。`,
    );
    need(
      false,
      `the result of ${what} is ${brief(content)}, not "${expected}".`,
      `${what} 的结果是 ${brief(content)}，应该是 "${expected}"。`,
    );
  }
}

export async function checkAnswerCalls(answer: unknown): Promise<Words> {
  const answerCalls = asFunction<[AIMessage, unknown]>(answer, "answerCalls");
  const cases = generateReplies();
  await tryCases({
    cases,
    async test({ text, calls }) {
      checkResults(
        calls,
        await answerCalls(new AIMessage({ content: text, tool_calls: structuredClone(calls) }), compute),
      );
    },
    simpler: ({ text, calls }) => [
      ...(text ? [{ text: "", calls }] : []),
      ...simplerLists(calls).flatMap((each) => (each.length > 0 ? { text, calls: each } : [])),
    ],
    describe({ text, calls }) {
      const lines = [...(text ? [`"${text}"`] : []), ...calls.map((call) => `${describe(call)} id=${call.id}`)].join(
        "\n  ",
      );
      return {
        en: `The smallest reply that shows it:\n  ${lines || "(no calls)"}`,
        zh: `能重现这个问题的最短回复：\n  ${lines || "（没有调用）"}`,
      };
    },
  });
  return {
    en: `In ${cases.length} replies, each result is under its own call's id, even when one tool is called twice.`,
    zh: `${cases.length} 条回复里，每个结果都记在了自己的调用名下，同一个工具被调用两次也没有弄混。`,
  };
}
