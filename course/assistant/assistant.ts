import { type BaseMessage, HumanMessage } from "@langchain/core/messages";
import type { StructuredToolInterface } from "@langchain/core/tools";
import { type SafeChatDeepSeek, ToolLoopError, keepWithin, runManual } from "deepseek-tool-loop";

const system = "You are a helpful assistant. Use tools for facts. Reply in the user's language.";

export function createAssistant(model: SafeChatDeepSeek, tools: StructuredToolInterface[]) {
  const histories = new Map<string, BaseMessage[]>();

  return async (userId: string, question: string) => {
    const messages = [...(histories.get(userId) ?? []), new HumanMessage(question)];
    try {
      const run = await runManual(
        { model, tools, system, messages, prepare: keepWithin(32_000) },
        { context: { userId } },
      );
      histories.set(userId, run.messages);
      return run.answer;
    } catch (error) {
      // A tool may have run before the failure. If the model forgot that, it could run the tool again.
      if (error instanceof ToolLoopError && error.messages.length > messages.length)
        histories.set(userId, error.messages);
      throw error;
    }
  };
}
