import { askModel } from "./ask-model.js";
import { decideNext } from "./decide-next.js";
import { planCalls } from "./plan-calls.js";
import { runTool } from "./run-tool.js";
import { defineLoop } from "./with-run.js";

/** The plain loop with guards: ask the model, run what it asks for, send the results back. */
export const runManual = defineLoop("runManual", async (run, messages) => {
  for (let round = 1; ; round++) {
    const reply = await askModel(run, messages);
    messages.push(reply);

    // Once `round` is past maxRounds, a reply that asks for tools gets "stop" and not "tools".
    let next = await decideNext(run, messages, round);
    if (next.type === "tools") {
      // Read-only neighbours share a batch. Any other call is a batch of its own.
      for (const batch of await planCalls(run, reply)) {
        const state = { messages: [...messages] };
        messages.push(...(await Promise.all(batch.map((call) => runTool(run, call, { state })))));
      }
      // The results can end the run too.
      next = await decideNext(run, messages, round);
    }

    if (next.type === "answer") return next; // the model's text, a typed output, or a returnDirect result
    if (next.type === "stop") throw next.error; // maxRounds, stopWhen or the signal
    if (next.type === "model") messages.push(...next.feedback); // empty, unless `output` is still missing
  }
});
