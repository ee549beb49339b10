import { type BaseMessage, HumanMessage } from "@langchain/core/messages";
import type { Side, ToolRun } from "../display/comparison.js";
import { runGraph } from "../loops/graph.js";
import { runManual } from "../loops/manual.js";
import { normalize } from "../messages/normal.js";
import { SafeChatDeepSeek, type SafeChatDeepSeekInput } from "../model/safe-chat-deepseek.js";
import { type FakeOptions, startFakeDeepSeek } from "../offline/server.js";
import { ToolLoopError, reasonOf } from "../errors.js";
import { type Tool, wrapFunction } from "../tools/wrap.js";
import { plainGraph } from "../tutorial/plain-graph.js";
import { plainLoop } from "../tutorial/plain-loop.js";

/** Each appends to `messages` as it goes, so that they can be shown after a crash. */
type Loop = (model: SafeChatDeepSeek, tools: Tool[], messages: BaseMessage[]) => Promise<unknown>;

const replace = (messages: BaseMessage[], latest: BaseMessage[]) => Object.assign(messages, latest);
const guarded =
  (run: typeof runManual): Loop =>
  async (model, tools, messages) =>
    replace(messages, (await run({ model, tools, messages })).messages);

export const LOOPS = {
  plain: {
    manual: plainLoop,
    async graph(model, tools, messages) {
      const states = await plainGraph(model, tools).stream({ messages: [...messages] }, { streamMode: "values" });
      for await (const state of states) replace(messages, state.messages);
    },
  },
  guarded: { manual: guarded(runManual), graph: guarded(runGraph) },
} satisfies Record<string, Record<string, Loop>>;

/** Runs one loop against a server of its own, and notes all that it does. */
export async function observe(
  loop: Loop,
  setup: { question: string; tools: Tool[]; server: FakeOptions; model?: SafeChatDeepSeekInput },
): Promise<Side> {
  const fake = await startFakeDeepSeek(setup.server);
  const toolRuns: ToolRun[] = [];
  let firstStart: number | undefined;
  const now = (time = performance.now()) => time - (firstStart ??= time);
  const timed = setup.tools.map((tool) =>
    wrapFunction(tool, async (run, call) => {
      const toolRun: ToolRun = { id: call.id!, name: tool.name, start: now(), end: null };
      toolRuns.push(toolRun);
      try {
        return await run();
      } finally {
        toolRun.end = now();
      }
    }),
  );

  const messages: BaseMessage[] = [new HumanMessage(setup.question)];
  let ending: Side["ending"];
  try {
    await loop(new SafeChatDeepSeek({ ...fake.settings, ...setup.model }), timed, messages);
    const { text } = normalize(messages.at(-1));
    ending = { type: text ? "answer" : "no_answer", text };
  } catch (error) {
    const isTyped = error instanceof ToolLoopError;
    if (isTyped) replace(messages, error.messages);
    ending = { type: isTyped ? "error" : "crash", text: reasonOf(error).split("\n")[0]! };
  } finally {
    await fake.close();
  }
  return { messages, requests: fake.requests, toolRuns, ending };
}
