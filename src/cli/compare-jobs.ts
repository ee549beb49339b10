// The parts of `compare` that run a user's code. They take and give plain data, so that a worker can do them.
import { compareLoops } from "../compare/compare-loops.js";
import { findScenario, runScenario } from "../compare/grade.js";
import type { Side, Sides } from "../compare/types.js";
import { openEndpoint } from "../endpoint.js";
import type { Mask } from "../messages/mask.js";
import { SafeChatDeepSeek } from "../model/safe-chat-deepseek.js";
import { loadLoop, loadTools } from "./load-module.js";
import { messagesAsJson } from "./output.js";

export interface JobOptions {
  loop?: string;
  graph?: string;
  tools?: string;
  model?: string;
  offline?: boolean;
  mask?: Mask[];
  timeout?: number;
}

/** Longer than a tool may take in our loops, since a question's tools are real ones. */
const QUESTION_TIMEOUT_MS = 150_000;

export const plainSide = (side: Side<unknown>): Side<unknown> => ({
  ...side,
  messages: messagesAsJson(side.messages, { verbatim: true }),
});

/** Each loads the user's files, and returns the function that does the work. */
export const JOBS = {
  async scenario({ file, name, timeout }: { file: string; name: string; timeout: number | undefined }) {
    const loop = await loadLoop(file);
    return async () => plainSide(await runScenario(loop, findScenario(name), timeout));
  },

  async question({ messages, options }: { messages: object[]; options: JobOptions }) {
    const { loop, graph, mask } = options;
    const loops = {
      ...(loop !== undefined && { manual: await loadLoop(loop) }),
      ...(graph !== undefined && { graph: await loadLoop(graph) }),
    };
    const timeout = options.timeout ?? ((loop ?? graph) ? undefined : QUESTION_TIMEOUT_MS);
    const tools = await loadTools(options.tools);
    const model = new SafeChatDeepSeek((await openEndpoint(options)).settings);
    return async (): Promise<Sides<unknown>> => {
      const sides = await compareLoops({ ...loops, tools, messages, model, mask, timeout });
      return { manual: plainSide(sides.manual), graph: plainSide(sides.graph), difference: sides.difference };
    };
  },
};
