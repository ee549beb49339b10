import type { Command } from "commander";
import { SafeChatDeepSeek } from "../deepseek/safe-chat-deepseek.js";
import { oneLine } from "../display/transcript.js";
import { type Endpoint, openEndpoint } from "../endpoint.js";
import { ToolLoopError } from "../errors.js";
import { runManual } from "../loops/manual.js";
import { startFakeDeepSeek } from "../testing/fake-server/server.js";
import { beTheModel } from "./be-the-model.js";
import { LiveView } from "./live-view.js";
import { loadTools } from "./load-module.js";
import { messagesAsJson, printJson } from "./output.js";
import { type ConversationOptions, readConversation, refuseFileName } from "./read-conversation.js";

interface AskOptions extends ConversationOptions {
  engine: "manual" | "graph";
  tools?: string;
  model?: string;
  offline?: boolean;
  approve?: boolean;
  trustHints?: boolean;
  json?: boolean;
}

async function openOwnEndpoint(read: LiveView["read"]): Promise<Endpoint> {
  const fake = await startFakeDeepSeek({ script: beTheModel(read), inProcess: true });
  return { live: false, settings: fake.settings, close: () => fake.close() };
}

/** True when the run ended with an answer. */
export async function ask(
  question: string | undefined,
  options: AskOptions,
  command: Command,
  catchInterrupt: () => AbortSignal,
): Promise<boolean> {
  refuseFileName(question, command);
  const history = await readConversation(question, options, command);
  const tools = await loadTools(options.tools);
  const endpoint = await (options.beTheModel ? openOwnEndpoint((prompt) => view.read(prompt)) : openEndpoint(options));
  const run = options.engine === "graph" ? (await import("../loops/run-graph.js")).runGraph : runManual;
  const view = await LiveView.open({ quiet: !!options.json });

  try {
    const { answer, messages, usage } = await run({
      // A person may take any time to reply.
      model: new SafeChatDeepSeek({ ...endpoint.settings, ...(options.beTheModel && { timeout: Infinity }) }),
      tools,
      messages: history,
      signal: catchInterrupt(),
      trustHints: options.trustHints,
      onEvent: (event) => view.show(event),
      approve: options.approve ? (call) => view.confirm(call) : undefined,
    }).finally(() => view.close());
    if (options.json) printJson({ answer, messages: messagesAsJson(messages), usage: usage ?? null });
    else if (usage) view.showUsage(usage);
    return true;
  } catch (error) {
    if (!(error instanceof ToolLoopError)) throw error;
    const { code, message, messages, usage = null, serverMessage } = error;
    // Tools may have run. With their results, the run can go on instead of starting again.
    if (options.json) printJson({ error: { code, message }, messages: messagesAsJson(messages), usage });
    if (endpoint.live || code !== "bad_request" || !serverMessage) throw error;
    // No real server refused, so its status would only be noise.
    console.error(oneLine(serverMessage));
    return false;
  }
}
