import type { BaseMessage } from "@langchain/core/messages";
import { pickRunnableConfigKeys } from "@langchain/core/runnables";
import type { ModelEvent } from "../deepseek/reply.js";
import { toMessage } from "../messages/build.js";
import { withoutFiltered } from "../messages/history.js";
import { normalize } from "../messages/normal.js";
import { unlessAborted } from "../support/abort.js";
import { type RunConfig, abortError, callOption } from "../tools/guard.js";
import { emitTokens, modelFailure, withFreshIds } from "./checked-model.js";
import type { Run } from "./create-run.js";
import { isSystemPrompt, toSystemMessage } from "./options.js";

/** Step 2: the model's next reply, finished and with usable ids, or a ToolLoopError. */
export async function askModel(run: Run, messages: BaseMessage[]): Promise<BaseMessage> {
  const { config, emit } = run;
  const system = typeof run.system === "function" ? await askForPrompt(run, run.system) : run.system;
  const sendable = withoutFiltered(messages);
  const prepared = run.prepare ? await callOption(run, "prepare", () => prepare(run, sendable, system)) : sendable;
  const request = system ? [system, ...prepared] : [...prepared];

  let hasStreamed = false;
  const onEvent = emit && ((event: ModelEvent) => ((hasStreamed = event.type !== "retry"), emit(event)));
  let reply: BaseMessage;
  try {
    config.signal?.throwIfAborted();
    // A graph's `executionInfo` is new in each step, and would reach the key of the model's cache.
    const options = { executionInfo: null, asking: { onEvent, failures: [] }, ...pickRunnableConfigKeys(config) };
    reply = withFreshIds(await unlessAborted(run.model.invoke(request, options), config.signal), messages);
  } catch (error) {
    throw config.signal?.aborted ? abortError(run) : modelFailure(error);
  }

  // A reply from a cache comes whole.
  if (emit && !hasStreamed) {
    emitTokens(reply, emit);
    for (const { name, args, error } of normalize(reply).calls)
      emit({ type: "arguments", name, text: error ? String(args) : JSON.stringify(args) });
  }
  emit?.({ type: "message", message: reply });
  return reply;
}

function askForPrompt(run: Run, system: (config: RunConfig) => unknown) {
  return callOption(run, "system", async () => {
    const prompt = await system(run.config);
    if (!isSystemPrompt(prompt)) throw new TypeError("it must return a string or a SystemMessage.");
    return toSystemMessage(prompt);
  });
}

async function prepare(run: Run, messages: BaseMessage[], system: BaseMessage | undefined): Promise<BaseMessage[]> {
  const prepared = await run.prepare!([...messages], { ...run.config, system });
  if (!Array.isArray(prepared)) throw new TypeError("it must return an array of messages.");
  return prepared.map(toMessage);
}
