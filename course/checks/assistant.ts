import { type ToolRuntime, tool } from "@langchain/core/tools";
import type { FakeRequest, Responder } from "deepseek-tool-loop/testing";
import { z } from "zod";
import type { Words } from "../language.ts";
import { withModel } from "./fixtures.ts";
import { asFunction, brief, need } from "./mistake.ts";

const whoAmI = tool((_, { context }: ToolRuntime<unknown, { userId?: string }>) => `user ${context?.userId}`, {
  name: "who_am_i",
  description: "Who the user is.",
  schema: z.object({}),
});

const callsThenAnswers: Responder = ({ messages }) => {
  const { role, content } = messages.at(-1)!;
  return role === "tool" ? `You are ${content as string}.` : { calls: [{ name: "who_am_i" }] };
};

/** `asked` is all that this user has asked, the latest last. */
function checkRequest({ messages, tools }: FakeRequest, userId: string, asked: string[]): void {
  const said = (role: string) => messages.filter((each) => each.role === role).map((each) => each.content as string);
  need(
    tools,
    "the model was offered no tools. Pass on those that you are given.",
    "模型没有拿到任何工具。请把传入的 tools 交给它。",
  );
  need(
    messages[0]!.role === "system",
    "the request does not start with a system prompt.",
    "请求的开头没有系统提示词。",
  );
  need(
    said("system").length === 1,
    "the system prompt is added again at each turn. Use the option system.",
    "系统提示词每一轮都被重复加入。请使用 system 选项。",
  );
  const foreign = said("user").find((question) => !asked.includes(question));
  need(
    !foreign,
    `${userId}'s request holds another user's question, ${brief(foreign)}. Keep one history for each user.`,
    `${userId} 的请求里混进了别人的问题 ${brief(foreign)}。每个用户要有自己的历史。`,
  );
  need(
    said("user").length >= asked.length,
    `${userId}'s earlier question was not sent again, so the model has forgotten it.`,
    `${userId} 之前的问题没有再发给模型，模型已经忘了它。`,
  );
  need(
    said("user").length === asked.length,
    "a question is in the history twice. The run's messages already hold the old ones.",
    "同一个问题在历史里出现了两次。运行结果的 messages 里已经包含了之前的消息。",
  );
  need(
    said("tool").length === asked.length,
    "the earlier calls and results are missing. Keep all of the run's messages.",
    "之前的调用和结果丢了。请把运行结果里的 messages 完整保存下来。",
  );
  need(
    said("tool").at(-1) === `user ${userId}`,
    `${userId} asked, and the tool saw ${brief(said("tool").at(-1))}. Pass { context: { userId } } as the second argument.`,
    `提问的是 ${userId}，工具看到的却是 ${brief(said("tool").at(-1))}。请把 { context: { userId } } 作为第二个参数传入。`,
  );
}

export const checkAssistant = (answer: unknown): Promise<Words> =>
  withModel(callsThenAnswers, async (model, fake) => {
    const made = await asFunction(answer, "createAssistant")(model, [whoAmI]);
    need(typeof made === "function", "createAssistant must return a function.", "createAssistant 应该返回一个函数。");
    const asked: Record<string, string[]> = { ann: [], bo: [] };

    for (const [turn, userId] of ["ann", "bo", "ann", "ann"].entries()) {
      const [question, before] = [`Question ${turn + 1}: who am I?`, fake.requests.length];
      asked[userId]!.push(question);
      const reply = await asFunction(made, "ask")(userId, question);
      need(
        fake.requests.length > before,
        "the model was not asked. Call runManual, and await it.",
        "模型没有收到请求。请调用 runManual，并且 await 它。",
      );
      checkRequest(fake.requests.at(-1)!, userId, asked[userId]!);
      need(
        reply === `You are user ${userId}.`,
        `return the answer's text, not ${brief(reply)}.`,
        `应该返回回答的文字，现在是 ${brief(reply)}。`,
      );
    }
    return {
      en: "Two users, four questions, and each kept their own history.",
      zh: "两位用户问了四个问题，各自的历史和身份都没有弄混。",
    };
  });
