// Each result goes back under its call's id, and the model answers from the results.
import { type BaseMessage, HumanMessage } from "@langchain/core/messages";
import { SafeChatDeepSeek, add, multiply, openEndpoint } from "deepseek-tool-loop";

const endpoint = await openEndpoint();
// DeepSeek wants its reasoning back in the second request. Stock ChatDeepSeek drops it and gets a 400.
const llm = new SafeChatDeepSeek({ ...endpoint.settings, temperature: 0, maxRetries: 2 });

const tools = [multiply, add];
const llmWithTools = llm.bindTools(tools);

const messages: BaseMessage[] = [new HumanMessage("3乘2等于多少？11加4等于多少?")];
const aiMessage = await llmWithTools.invoke(messages);
messages.push(aiMessage);

for (const toolCall of aiMessage.tool_calls ?? []) {
  const selectedTool = { add, multiply }[toolCall.name]!;
  const toolMessage = await selectedTool.invoke(toolCall);
  messages.push(toolMessage);
}

const response = await llmWithTools.invoke(messages);
console.log(messages);
console.log(response.content);
