import type { StructuredToolInterface } from "@langchain/core/tools";
import type { ChatDeepSeek } from "@langchain/deepseek";
import { END, MessagesAnnotation, START, StateGraph } from "@langchain/langgraph";
import { ToolNode, toolsCondition } from "@langchain/langgraph/prebuilt";

/** The textbook graph, with no guards. ToolNode is the `for`, and toolsCondition is the `if`. */
export function plainGraph(llm: ChatDeepSeek, tools: StructuredToolInterface[]) {
  const llmWithTools = llm.bindTools(tools);
  return new StateGraph(MessagesAnnotation)
    .addNode("model", async ({ messages }) => ({ messages: [await llmWithTools.invoke(messages)] }))
    .addNode("tools", new ToolNode(tools))
    .addEdge(START, "model")
    .addConditionalEdges("model", toolsCondition, ["tools", END])
    .addEdge("tools", "model")
    .compile();
}
