import { openEndpoint } from "../endpoint.js";
import { runManual } from "../loops/manual.js";
import { SafeChatDeepSeek } from "../model/safe-chat-deepseek.js";
import { LiveView } from "./live-view.js";
import { loadTools } from "./load-tools.js";
import { messagesAsJson, printJson } from "./output.js";

interface AskOptions {
  engine: "manual" | "graph";
  tools?: string;
  model?: string;
  offline?: boolean;
  approve?: boolean;
  json?: boolean;
}

export async function ask(question: string, options: AskOptions): Promise<void> {
  const tools = await loadTools(options.tools);
  const endpoint = await openEndpoint(options);
  const run = options.engine === "graph" ? (await import("../loops/graph.js")).runGraph : runManual;
  const view = await LiveView.open({ quiet: !!options.json });
  const stop = new AbortController();
  // Tools hear of a Ctrl-C through their signal before the process ends.
  process.prependListener("SIGINT", () => (stop.abort(), view.close()));
  try {
    const { answer, messages, usage } = await run({
      model: new SafeChatDeepSeek(endpoint.settings),
      tools,
      messages: question,
      signal: stop.signal,
      onEvent: (event) => view.show(event),
      approve: options.approve ? (call) => view.confirm(call) : undefined,
    });
    view.close();
    if (options.json) printJson({ answer, messages: messagesAsJson(messages), usage: usage ?? null });
    else if (usage) view.showUsage(usage);
  } finally {
    view.close();
  }
}
