import type { ToolCall } from "@langchain/core/messages";
import { errorResult } from "../messages/build.js";
import { normalize } from "../messages/normal.js";
import type { Outcome } from "../tools/guard.js";
import { bindModel } from "./ask-model.js";
import type { RunOptions, RunResult } from "./options.js";
import { runLoop } from "./run.js";
import { Toolbox } from "./toolbox.js";

/** The tutorial's loop with guards: ask, run what was asked for, send the results back. */
export function runManual(options: RunOptions): Promise<RunResult> {
  return runLoop(options, { canPause: false }, async (messages, run) => {
    const toolbox = new Toolbox(options, { runOf: () => run, toOutput: toResult });
    const askModel = bindModel(options);

    // askModel throws at the round limit, and once the run is stopped.
    for (let rounds = 0; ; rounds++) {
      const reply = await askModel(messages, rounds, run);
      messages.push(reply);

      const { calls } = normalize(reply);
      if (calls.length === 0) return messages;

      const refused = await toolbox.findRefused(calls, run.approve);
      for (const batch of toolbox.batches(calls, refused)) {
        const results = batch.map((call) => toolbox.tools.get(call.name)!.invoke(call));
        messages.push(...(await Promise.all(results)));
      }
    }
  });
}

const toResult = ({ result, command }: Outcome, call: ToolCall) =>
  command
    ? errorResult(call, "The tool ran and returned a LangGraph Command, which only the graph can follow.")
    : result;
