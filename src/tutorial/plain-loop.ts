import type { BaseMessage } from "@langchain/core/messages";
import type { StructuredToolInterface } from "@langchain/core/tools";
import type { ChatDeepSeek } from "@langchain/deepseek";

/** The second script, repeated until the model answers. It has no guards, and appends to `messages`. */
export async function plainLoop(llm: ChatDeepSeek, tools: StructuredToolInterface[], messages: BaseMessage[]) {
  const llmWithTools = llm.bindTools(tools);
  for (;;) {
    const aiMessage = await llmWithTools.invoke(messages);
    messages.push(aiMessage);
    if (!aiMessage.tool_calls?.length) return messages;

    for (const toolCall of aiMessage.tool_calls) {
      const selectedTool = tools.find((tool) => tool.name === toolCall.name);
      if (!selectedTool) throw new Error(`There is no tool named ${toolCall.name}`);
      messages.push(await selectedTool.invoke(toolCall));
    }
  }
}
