import { BaseCallbackHandler } from "@langchain/core/callbacks/base";
import { BaseMessage } from "@langchain/core/messages";
import { START, StateGraph } from "@langchain/langgraph";
import type { Words } from "../language.ts";
import { tryLoop } from "./loops.ts";
import { asFunction, brief, need } from "./mistake.ts";

interface Graph {
  invoke(input: object, config: object): Promise<{ messages?: unknown } | undefined>;
  getGraphAsync(): Promise<{ edges: { source: string; conditional?: boolean }[] }>;
}

/** Room for the longest conversation, at a few steps a round. */
const RECURSION_LIMIT = 100;

async function requireGraph(built: unknown): Promise<Graph> {
  need(
    !(built instanceof StateGraph),
    "the graph is not compiled. Return what .compile() gives.",
    "这张图还没有编译。请返回 .compile() 的结果。",
  );
  const graph = built as Graph;
  need(
    typeof graph?.getGraphAsync === "function",
    `return a compiled graph, not ${brief(graph)}.`,
    `应该返回编译好的图，现在是 ${brief(graph)}。`,
  );
  const { edges } = await graph.getGraphAsync();
  need(
    edges.some(({ source }) => source === START),
    "no edge leaves START, so no node ever runs.",
    "没有从 START 出发的边，所以哪个节点都不会运行。",
  );
  need(
    edges.some(({ conditional }) => conditional),
    "the graph has no conditional edge, so nothing chooses between the tools and the end. A plain edge is always taken.",
    "这张图没有条件边，没法在“运行工具”和“结束”之间做选择。普通的边每次都会走。",
  );
  return graph;
}

/** LangGraph drops an update that does not have the state's shape, or refuses it in words of its own. */
async function runWatchingUpdates(graph: Graph, messages: BaseMessage[]): Promise<unknown> {
  const nodes = new Map<string, string>();
  let careless: string | undefined;
  const handler = BaseCallbackHandler.fromMethods({
    handleChainStart(_chain, _input, id, _parent, tags = [], metadata = {}) {
      if (tags.some((tag) => tag.startsWith("graph:step:"))) nodes.set(id, metadata.langgraph_node as string);
    },
    handleChainEnd(update, id) {
      if ([update, update?.output].flat().some((each) => BaseMessage.isInstance(each))) careless ??= nodes.get(id);
    },
  });
  const callbacks = [Object.assign(handler, { awaitHandlers: true })];
  const requireSoundUpdates = () => {
    need(
      !careless,
      `the node "${careless}" returns a bare message. An update has the shape of the state: { messages: [reply] }.`,
      `节点 "${careless}" 直接返回了消息。更新必须和状态长得一样：{ messages: [reply] }。`,
    );
  };
  const state = await graph
    .invoke({ messages }, { callbacks, recursionLimit: RECURSION_LIMIT })
    .finally(requireSoundUpdates);
  return state?.messages;
}

export async function checkGraph(answer: unknown): Promise<Words> {
  const buildGraph = asFunction(answer, "buildGraph");
  const count = await tryLoop(async (llm, tools, messages) =>
    runWatchingUpdates(await requireGraph(await buildGraph(llm, tools)), messages),
  );
  return {
    en: `Your graph goes round until the model answers, in all ${count} conversations.`,
    zh: `${count} 段对话里，你的图都一直转到了模型给出回答。`,
  };
}
