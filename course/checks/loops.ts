import { ToolMessage } from "@langchain/core/messages";
import { END, MessagesAnnotation, START, StateGraph } from "@langchain/langgraph";
import { ToolNode, toolsCondition } from "@langchain/langgraph/prebuilt";
import { type Grade, type Loop, type Step, compareLoops, gradeLoop } from "deepseek-tool-loop/testing";
import type { Words } from "../language.ts";
import { simpleTool } from "./fixtures.ts";
import { Mistake, asFunction, brief, need } from "./mistake.ts";
import { GUARDS_IN_CHINESE } from "./verdict-words.ts";

const SITUATIONS: Record<string, Words> = {
  article: { en: "with two calls in one reply", zh: "一次回复里有两个调用时" },
  chain: { en: "for (12+30)*2", zh: "计算 (12+30)*2 时" },
  "swapped-ids": { en: "when one tool is called twice", zh: "同一个工具被调用两次时" },
  "second-turn": { en: "when the user asks again", zh: "用户接着追问时" },
  "dropped-reasoning": { en: "when the model needs its reasoning back", zh: "模型需要之前的思考内容时" },
  "tool-throws": { en: "when a tool throws", zh: "工具抛出异常时" },
  "unknown-tool": { en: "when the model asks for a tool that does not exist", zh: "模型要了不存在的工具时" },
  "wrong-type": { en: "when the arguments have the wrong type", zh: "参数类型不对时" },
};
const GOOD_DAYS = ["article", "chain", "swapped-ids", "second-turn", "dropped-reasoning"];
const BAD_DAYS = ["tool-throws", "unknown-tool", "wrong-type"];

/** The grader reports a throw as text. This keeps the error too, whose stack leads to the learner's line. */
class Learners {
  thrown: unknown;
  readonly loop: Loop;

  constructor(run: (...args: Parameters<Loop>) => Promise<unknown>) {
    this.loop = (...args) => run(...args).catch((error: unknown) => Promise.reject((this.thrown = error)));
  }

  /** `reword` may have better advice than the grader, whose words are about a loop. */
  async grade(scenarios: string[], reword?: (grade: Grade) => Words | undefined): Promise<void> {
    for (const scenario of scenarios) {
      const [grade] = (await gradeLoop(this.loop, { scenarios: [scenario] })) as [Grade];
      if (grade.verdict === "right") continue;
      if (this.thrown instanceof Mistake) throw this.thrown;
      const { type, text } = grade.side.ending;
      const threw = type === "crash" || grade.verdict === "crashed";
      const advice = reword?.(grade) ?? { en: grade.guard, zh: GUARDS_IN_CHINESE[grade.verdict] };
      const { en, zh } = SITUATIONS[scenario]!;
      throw new Mistake(
        `${en}, your code ${threw ? `threw ${brief(text)}` : "goes wrong"}. ${advice.en}`,
        `${zh}，代码${threw ? `抛出了 ${brief(text)}` : "出了问题"}。${advice.zh}`,
        this.thrown,
      );
    }
  }
}

const learnersLoop = (answer: unknown, name: string) => {
  const loop = asFunction(answer, name);
  return new Learners(async (model, tools, messages) => {
    const returned = await loop(model, tools, messages);
    need(
      Array.isArray(returned),
      `return the array of messages, not ${brief(returned)}.`,
      `应该返回消息数组，现在返回的是 ${brief(returned)}。`,
    );
    return returned;
  });
};

const asks = (...names: string[]): Step => ({ calls: names.map((name) => ({ name })) });
const waits = (ms: number, result: string) => () => new Promise((resolve) => setTimeout(resolve, ms, result));
const fails = (message: string) => () => Promise.reject(new Error(message));

const stockGraph: Loop = (model, tools) =>
  new StateGraph(MessagesAnnotation)
    .addNode("model", async ({ messages }) => ({ messages: [await model.bindTools(tools).invoke(messages)] }))
    .addNode("tools", new ToolNode(tools))
    .addEdge(START, "model")
    .addConditionalEdges("model", toolsCondition, ["tools", END])
    .addEdge("tools", "model")
    .compile();

/** One reply asks for a tool that fails, and then for one that works. */
const failsThenWorks = (message: string) => ({
  tools: () => [simpleTool("report", fails(message)), simpleTool("time", () => "noon")],
  messages: "Go.",
  script: [asks("report", "time"), "Done."],
});

export async function checkLoop(answer: unknown): Promise<Words> {
  const stops = {
    en: "Ask the model, and ask again after each round, until a reply has no calls.",
    zh: "要先请求模型，每一轮结果之后再请求一次，直到回复里没有调用。",
  };
  await learnersLoop(answer, "loop").grade(GOOD_DAYS, ({ verdict }) => (verdict === "stops_early" ? stops : undefined));
  return {
    en: "Your loop held five conversations, with several calls, rounds and turns.",
    zh: "多个调用、多轮往返、用户追问，五段对话你的循环都走通了。",
  };
}

export async function checkSturdyLoop(answer: unknown): Promise<Words> {
  const learners = learnersLoop(answer, "sturdyLoop");
  await learners.grade([...GOOD_DAYS, ...BAD_DAYS]);
  const { manual } = await compareLoops({
    ...failsThenWorks("The disk is full."),
    manual: learners.loop,
    graph: stockGraph,
  });
  const [failed, worked] = manual.messages.filter((message) => ToolMessage.isInstance(message));
  need(
    manual.ending.type === "answer" && worked?.text === "noon",
    "when the first of two calls fails, the second must still run. Catch inside the for.",
    "两个调用里第一个失败时，第二个也得照常运行。请把 try 放到 for 的里面。",
  );
  need(
    failed!.text.includes("The disk is full."),
    `the tool threw "The disk is full.", and the model was told ${brief(failed!.text)}. Send the error's message.`,
    `工具抛出的是 "The disk is full."，模型收到的却是 ${brief(failed!.text)}。请把错误信息发回去。`,
  );
  return {
    en: "A throwing tool, an unknown name and wrong arguments all became results.",
    zh: "工具抛异常、工具不存在、参数不对，全都变成了模型读得到的结果。",
  };
}

const NO_WAY_BACK = {
  en: "After the tools, an edge must lead back to the model.",
  zh: "工具运行完之后，要有一条边回到模型节点。",
};
const NO_TOOLS_NODE = {
  en: 'The calls were not run. Lead from the model to a ToolNode named "tools", with toolsCondition.',
  zh: '调用没有被运行。请用 toolsCondition 从模型连到名为 "tools" 的 ToolNode。',
};
const NO_WAY_OUT = {
  en: "The graph has no way to end. Leave the model by a conditional edge.",
  zh: "这张图没有出口。模型节点之后要用条件边。",
};
const OWN_TOOLS = {
  en: "Use the llm and the tools that buildGraph is given, and not those of the lesson.",
  zh: "请使用 buildGraph 收到的 llm 和 tools，而不是课文里的那几个。",
};

function adviseOnGraph({ verdict, side: { requests, toolRuns, messages } }: Grade): Words | undefined {
  if (verdict === "tools_not_bound" || (verdict === "crashed" && toolRuns.length === 0)) return undefined;
  const hasResults = messages.some((message) => message.type === "tool");
  if (requests.length === 0 || (hasResults && toolRuns.length === 0)) return OWN_TOOLS;
  if (toolRuns.length === 0) return NO_TOOLS_NODE;
  return verdict === "stops_early"
    ? NO_WAY_BACK
    : verdict === "crashed" || verdict === "never_ends"
      ? NO_WAY_OUT
      : undefined;
}

export async function checkGraph(answer: unknown): Promise<Words> {
  const buildGraph = asFunction(answer, "buildGraph");
  const learners = new Learners(async (model, tools, messages) => {
    const graph = (await buildGraph(model, tools)) as {
      invoke(input: object): Promise<unknown>;
      getGraphAsync?: unknown;
    };
    need(
      !(graph instanceof StateGraph),
      "the graph is not compiled. Add its nodes and edges, and end with .compile().",
      "这张图还没有编译。请加上节点和边，最后调用 .compile()。",
    );
    need(
      graph?.getGraphAsync,
      `return a compiled graph, not ${brief(graph)}.`,
      `应该返回编译好的图，现在是 ${brief(graph)}。`,
    );
    return graph.invoke({ messages });
  });
  await learners.grade(GOOD_DAYS, adviseOnGraph);
  return {
    en: "Your graph goes round until the model answers, in all five conversations.",
    zh: "五段对话里，你的图都一直转到了模型给出回答。",
  };
}

export async function checkMatchingLoop(answer: unknown): Promise<Words> {
  const learners = learnersLoop(answer, "matchingLoop");
  await learners.grade([...GOOD_DAYS, "tool-throws"]);
  const slowThenQuick = {
    tools: () => [simpleTool("weather", waits(40, "sunny")), simpleTool("time", waits(5, "noon"))],
    messages: "Go.",
    script: [asks("weather", "time"), "Done."],
  };
  for (const options of [
    slowThenQuick,
    failsThenWorks("The archive is closed."),
    failsThenWorks("The disk is full."),
  ]) {
    const { difference } = await compareLoops({ ...options, manual: learners.loop, graph: stockGraph });
    if (!difference) continue;
    need(
      difference.in !== "tools",
      "your loop runs one call after the other. ToolNode starts them all at once.",
      "你的循环是一个调用做完再做下一个，而 ToolNode 是同时启动所有调用。",
    );
    const [yours, graphs] = [difference.manual, difference.graph].map((text) => text.replaceAll("\n", "\n    "));
    throw new Mistake(
      `the conversations differ.\n  Your loop: ${yours}\n  The graph: ${graphs}`,
      `两边的对话不一样。\n  你的循环：${yours}\n  图：${graphs}`,
    );
  }
  return {
    en: "No difference in messages, requests, tool order or ending. You have written ToolNode.",
    zh: "消息、请求、工具顺序和结局都没有差别。你刚刚亲手写出了 ToolNode。",
  };
}
