import { type ToolRuntime, tool } from "@langchain/core/tools";
import { SafeChatDeepSeek } from "deepseek-tool-loop";
import { type FakeRequest, type Step, startFakeDeepSeek } from "deepseek-tool-loop/testing";
import { z } from "zod";
import type { Words } from "../language.ts";
import { Dice, simplerLists, tryCases } from "./cases.ts";
import { Mistake, asFunction, brief, contrast, inBoth, need } from "./mistake.ts";

interface Turn {
  userId: string;
  /** How many times the model asks for the tool before it answers. */
  rounds: number;
}

/** A message that a request must hold. */
interface Line {
  role: string;
  content: string;
}

// No question is asked twice, even in a later check. So each can be traced to the assistant that was asked it.
let questionsAsked = 0;
const QUESTION = /^Question \d+\?$/;

function generateCases(): Turn[][] {
  const dice = new Dice();
  const anyTurn = () => ({ userId: dice.pick(["ann", "bo", "cy"]), rounds: dice.between(0, 2) });
  const turn = { userId: "ann", rounds: 1 };
  return [
    [turn],
    ...Array.from({ length: 8 }, () => dice.list(2, 6, anyTurn)),
    Array.from({ length: 8 }, () => turn),
    [{ ...turn, rounds: 6 }],
  ];
}

function causeOf(got: Line[], expected: Line[], userId: string, askedHere: Set<string>): Words | undefined {
  const said = (lines: Line[], role: string) =>
    lines.filter((each) => each.role === role).map(({ content }) => content);
  const [questions, own] = [said(got, "user"), said(expected, "user")];
  const foreign = questions.filter((question) => QUESTION.test(question) && !own.includes(question));
  if (foreign.some((question) => !askedHere.has(question))) {
    return {
      en: "a new assistant sent a question that was put to an earlier one. Keep the histories inside createAssistant.",
      zh: "新建的助手发出了之前另一个助手收到的问题。历史要保存在 createAssistant 的里面。",
    };
  }
  if (foreign.length > 0) {
    return {
      en: `${userId}'s request holds another user's question. Keep one history for each user.`,
      zh: `${userId} 的请求里混进了别人的问题。每个用户要有自己的历史。`,
    };
  }
  if (!questions.join().includes(own.at(-1)!))
    return { en: "the new question is not in the request.", zh: "请求里没有这次的问题。" };
  if (new Set(questions).size < questions.length) {
    return { en: "a question is in the history twice.", zh: "同一个问题在历史里出现了两次。" };
  }
  if (own.some((question) => !questions.join().includes(question))) {
    return {
      en: `${userId}'s earlier question was not sent again, so the model has forgotten it.`,
      zh: `${userId} 之前的问题没有再发给模型，模型已经忘了它。`,
    };
  }
  if (said(got, "tool").length < said(expected, "tool").length) {
    return {
      en: "the earlier calls and results are missing. Keep all of the run's messages.",
      zh: "之前的调用和结果丢了。请把运行结果里的 messages 完整保存下来。",
    };
  }
  return undefined;
}

function checkRequest(request: FakeRequest, expected: Line[], userId: string, askedHere: Set<string>): void {
  const [first, ...got] = request.messages.map(({ role, content }) => ({ role, content: (content ?? "") as string }));
  need(
    JSON.stringify(request.tools ?? []).includes("who_am_i"),
    "the model was not offered the tools that createAssistant is given.",
    "createAssistant 收到的 tools 没有交给模型。",
  );
  need(first!.role === "system", "the request does not start with a system prompt.", "请求的开头没有系统提示词。");
  const at = [...expected, undefined].findIndex((line, index) => JSON.stringify(line) !== JSON.stringify(got[index]));
  if (at < 0) return;
  const { en, zh } =
    causeOf(got, expected, userId, askedHere) ??
    (got[at]?.role === "system"
      ? { en: "the request has more than one system prompt.", zh: "请求里的系统提示词不止一条。" }
      : { en: "a message is not as expected.", zh: "有一条消息和预期不同。" });
  const numbered = (text: string) =>
    text.replace(
      /Question \d+\?/g,
      (question) => `Question ${[...askedHere].indexOf(question) + 1 || "of another assistant"}?`,
    );
  const show = (line: Line | undefined) =>
    line ? inBoth(`${line.role}: ${numbered(brief(line.content))}`) : { en: "nothing", zh: "没有这条消息" };
  throw new Mistake(en, zh)
    .with({ en: `Message ${at + 1} of the request:`, zh: `请求里的 ${at + 1} 号消息：` })
    .with(contrast(show(expected[at]), show(got[at])));
}

async function testTurns(createAssistant: (...args: unknown[]) => Promise<unknown>, turns: Turn[]): Promise<void> {
  const script: Step[] = [];
  const contexts: unknown[] = [];
  const whoAmI = tool(
    (_, { context }: ToolRuntime<unknown, { userId?: string }>) => (contexts.push(context), `user ${context?.userId}`),
    { name: "who_am_i", description: "Who the user is.", schema: z.object({}) },
  );
  // A check never uses a live model: it must cost nothing, and say the same each time.
  const fake = await startFakeDeepSeek({ script: () => script.shift() ?? "I have answered already.", inProcess: true });
  const made = await createAssistant(new SafeChatDeepSeek(fake.settings), [whoAmI]);
  need(typeof made === "function", "createAssistant must return a function.", "createAssistant 应该返回一个函数。");
  const histories = new Map<string, Line[]>();
  const askedHere = new Set<string>();

  for (const [index, { userId, rounds }] of turns.entries()) {
    const [question, answer] = [`Question ${++questionsAsked}?`, `Answer ${index + 1}.`];
    const history = [...(histories.get(userId) ?? []), { role: "user", content: question }];
    const before = fake.requests.length;
    askedHere.add(question);
    script.push(...Array.from({ length: rounds }, () => ({ calls: [{ name: whoAmI.name }] })), answer);
    const reply = await asFunction(made, "ask")(userId, question);

    const requests = fake.requests.slice(before);
    if (requests.length === 0) await new Promise((resolve) => setTimeout(resolve));
    need(
      fake.requests.length === before + requests.length,
      `your function returned ${brief(reply)}, and the model was asked only after that. An await is missing.`,
      `函数先返回了 ${brief(reply)}，之后模型才收到请求，少了 await。`,
    );
    need(
      requests.length > 0,
      `your function returned ${brief(reply)} before the model that it is given had been asked.`,
      `传入的模型还没有收到请求，函数就返回了 ${brief(reply)}。`,
    );
    checkRequest(requests[0]!, history, userId, askedHere);
    need(
      requests.length === rounds + 1,
      `the model needs ${rounds + 1} requests for this question, and it got ${requests.length}.`,
      `这个问题需要请求模型 ${rounds + 1} 次，实际请求了 ${requests.length} 次。`,
    );
    for (const context of contexts.splice(0)) {
      need(
        (context as { userId?: string } | undefined)?.userId === userId,
        `${userId} asked, and the tool's context was ${brief(context)}. It comes from runManual's second argument, { context: { userId } }.`,
        `提问的是 ${userId}，工具拿到的上下文却是 ${brief(context)}。它来自 runManual 的第二个参数 { context: { userId } }。`,
      );
    }
    need(
      reply === answer,
      `return the answer's text, "${answer}", not ${brief(reply)}.`,
      `应该返回回答的文字 "${answer}"，现在是 ${brief(reply)}。`,
    );
    const round = [
      { role: "assistant", content: "" },
      { role: "tool", content: `user ${userId}` },
    ];
    const results = Array.from({ length: rounds }, () => round).flat();
    histories.set(userId, [...history, ...results, { role: "assistant", content: answer }]);
  }
}

export async function checkAssistant(answer: unknown): Promise<Words> {
  const createAssistant = asFunction(answer, "createAssistant");
  const cases = generateCases();
  await tryCases({
    cases,
    test: (turns) => testTurns(createAssistant, turns),
    simpler: (turns) =>
      simplerLists(turns, (turn) => (turn.rounds > 0 ? [{ ...turn, rounds: turn.rounds - 1 }] : [])).filter(
        (each) => each.length > 0,
      ),
    describe: (turns) => ({
      en: `The smallest conversation that shows it:${turns.map(({ userId, rounds }) => `\n  ${userId} asks; rounds of calls before the answer: ${rounds}`).join("")}`,
      zh: `能重现这个问题的最短对话：${turns.map(({ userId, rounds }) => `\n  ${userId} 提问，模型调用 ${rounds} 轮工具后回答`).join("")}`,
    }),
  });
  return {
    en: `In ${cases.length} conversations with up to three users, each kept their own history.`,
    zh: `${cases.length} 段对话，最多三位用户，各自的历史和身份都没有弄混。`,
  };
}
