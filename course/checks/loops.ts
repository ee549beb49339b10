import type { ToolMessage } from "@langchain/core/messages";
import { ToolNode } from "@langchain/langgraph/prebuilt";
import type { Words } from "../language.ts";
import { tryCases } from "./cases.ts";
import { type Call, FAULTS, conversationsWith, describeConversation, simplerConversations } from "./conversations.ts";
import { asFunction } from "./mistake.ts";
import { requireSameRun } from "./same-run.ts";
import { type Loop, type Played, play } from "./play.ts";

/** What every loop and graph of the course must do. Its results are ToolNode's own. */
const solutionLoop: Loop = async (llm, tools, messages) => {
  for (;;) {
    const reply = await llm.bindTools(tools).invoke(messages);
    messages.push(reply);
    if (!reply.tool_calls?.length) return messages;
    messages.push(...((await new ToolNode(tools).invoke(messages)) as ToolMessage[]));
  }
};

const solved = new Map<string, Played>();

/** Gives the number of conversations in which the loop did what the solution does. */
export async function tryLoop(loop: Loop, { faults = [] as Call[], isExact = false } = {}): Promise<number> {
  const cases = conversationsWith(faults);
  await tryCases({
    cases,
    simpler: simplerConversations,
    describe: describeConversation,
    async test(conversation) {
      const key = JSON.stringify(conversation);
      if (!solved.has(key)) solved.set(key, await play(solutionLoop, conversation));
      requireSameRun({ conversation, solution: solved.get(key)!, learner: await play(loop, conversation), isExact });
    },
  });
  return cases.length;
}

export async function checkLoop(answer: unknown): Promise<Words> {
  const count = await tryLoop(asFunction(answer, "loop"));
  return {
    en: `Your loop held ${count} conversations, with several calls, rounds and turns.`,
    zh: `多个调用、多轮往返、用户追问，${count} 段对话你的循环都走通了。`,
  };
}

export async function checkSturdyLoop(answer: unknown): Promise<Words> {
  const count = await tryLoop(asFunction(answer, "sturdyLoop"), { faults: Object.values(FAULTS) });
  return {
    en: `In ${count} conversations, a throwing tool, an unknown name and wrong arguments all became results.`,
    zh: `${count} 段对话里，工具抛异常、工具不存在、参数不对，全都变成了模型读得到的结果。`,
  };
}

export async function checkMatchingLoop(answer: unknown): Promise<Words> {
  const count = await tryLoop(asFunction(answer, "matchingLoop"), { faults: [FAULTS.throws], isExact: true });
  return {
    en: `In ${count} conversations, your loop ran the calls and reported a tool's error just as ToolNode does.`,
    zh: `${count} 段对话里，你的循环运行调用、报告工具异常的方式都和 ToolNode 一模一样。`,
  };
}
