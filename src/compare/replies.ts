import type { ChatDeepSeek } from "@langchain/deepseek";
import { httpSettings } from "../model/params.js";
import { type Piece, type PieceReader, match, rebind, settingsOf } from "../offline/matching.js";
import { practiceModel } from "../offline/practice.js";
import type { Responder, Step } from "../offline/script.js";
import { readWholeReply } from "../protocol/whole-reply.js";
import type { CompareOptions } from "./types.js";

function askUpstream(model: ChatDeepSeek): Responder {
  const upstream = { ...httpSettings(model.clientConfig, {}), apiKey: model.apiKey as string };
  return (request, signal) => readWholeReply(upstream, { ...settingsOf(request), messages: request.messages }, signal);
}

/** Answers a loop's requests in their order, from the start of the script. */
function follow(script: CompareOptions["script"] = practiceModel) {
  return (index: number): Responder => {
    const step = typeof script === "function" ? script : script[index];
    if (step === undefined) throw new Error("The script has no more steps: all are used.");
    return typeof step === "function" ? step : () => step;
  };
}

export function fromScript(script: CompareOptions["script"]): Responder {
  let asked = 0;
  return (request, signal) => follow(script)(asked++)(request, signal);
}

/**
 * A responder for each loop. To the same request, the second loop gets the reply that the first
 * got, so a real model is paid once, and a script that counts or draws lots says the same twice.
 */
export function shareReplies({ script, model }: CompareOptions, reader: PieceReader): [Responder, Responder] {
  const stepAt = follow(model ? askUpstream(model) : script);
  const given: { request: Piece[]; reply: Step }[] = [];
  const asked = { first: 0, second: 0 };

  const first: Responder = async (request, signal) => {
    const index = asked.first++;
    const reply = await stepAt(index)(request, signal);
    given[index] = { request: reader.request(request), reply };
    return reply;
  };

  const second: Responder = (request, signal) => {
    const index = asked.second++;
    const earlier = given[index];
    const bindings = earlier && match(earlier.request, reader.request(request));
    if (!model && typeof bindings !== "object") return stepAt(index)(request, signal);
    if (!earlier) throw new Error(`The first loop got ${given.length} replies, and the model is not asked again.`);
    const reply = typeof bindings === "object" ? rebind(earlier.reply, reader.masks, bindings) : earlier.reply;
    // The second loop meets the same failures, but need not wait them out again.
    return model && "error" in Object(reply) ? ({ ...(reply as object), headers: {} } as Step) : reply;
  };
  return [first, second];
}
