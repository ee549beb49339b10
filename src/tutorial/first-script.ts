// The model only asks for a tool. Running it is up to us.
import { ChatDeepSeek } from "@langchain/deepseek";
import { add, multiply, openEndpoint } from "deepseek-tool-loop";

const endpoint = await openEndpoint();
const llm = new ChatDeepSeek({ ...endpoint.settings, temperature: 0, maxRetries: 2 });

const tools = [multiply, add];
const llmWithTools = llm.bindTools(tools);

const result = await llmWithTools.invoke("3乘2等于多少？");
console.log(result.content);
console.log(result.tool_calls);

for (const toolCall of result.tool_calls ?? []) {
  const selectedTool = { add, multiply }[toolCall.name]!;
  const toolMessage = await selectedTool.invoke(toolCall);
  console.log(toolMessage);
}
