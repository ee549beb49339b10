import { tool } from "@langchain/core/tools";
import { SafeChatDeepSeek } from "deepseek-tool-loop";
import { type FakeDeepSeek, type FakeOptions, startFakeDeepSeek } from "deepseek-tool-loop/testing";
import { z } from "zod";

/** A check never uses a live model: it must cost nothing, and say the same each time. */
export async function withModel<T>(
  script: FakeOptions["script"],
  use: (model: SafeChatDeepSeek, fake: FakeDeepSeek) => Promise<T>,
): Promise<T> {
  const fake = await startFakeDeepSeek({ script, inProcess: true });
  try {
    return await use(new SafeChatDeepSeek(fake.settings), fake);
  } finally {
    await fake.close();
  }
}

export const simpleTool = (name: string, run: () => unknown) =>
  tool(run, { name, description: name, schema: z.object({}) });
