import type { ChatDeepSeek } from "@langchain/deepseek";
import { openRecording } from "#platform/server";
import { httpSettings } from "../../deepseek/params.js";
import { type ErrorCode, ToolLoopError, invalidOptions, reasonOf, requireCount, requireKnown } from "../../errors.js";
import { runManual } from "../../loops/manual.js";
import { runGraph } from "../../loops/run-graph.js";
import { asArray, asRecord, isRecord } from "../../support/json.js";
import { practiceModel } from "../fake-server/practice.js";
import { type Responder, type Step, checkStep } from "../fake-server/script.js";
import { type Piece, type PieceReader, match, rebind, settingsOf } from "../recordings/matching.js";
import { readWholeReply } from "../recordings/whole-reply.js";
import { compareSides, requestReader } from "./difference.js";
import { observe } from "./observe.js";
import { toComparison } from "./result.js";
import { ToolRuns } from "./tool-runs.js";
import type { CompareOptions, Comparison, Side } from "./types.js";

const OPTIONS = "manual graph tools messages followUps script model recording mask ignore timeout maxRequests".split(
  " ",
);

export function requireLoop(name: string, loop: unknown): void {
  if (typeof loop === "function") return;
  const why = "invoke" in asRecord(loop) ? " A graph must be built from the model and tools that it is given." : "";
  throw invalidOptions(`${name} must be a function: (model, tools, messages) => messages.${why}`);
}

function requireValid(options: CompareOptions): void {
  if (!isRecord(options as unknown)) throw invalidOptions("compareLoops takes an object, such as { tools, messages }.");
  const { messages, followUps = [], script, model, timeout = 1, maxRequests = 1 } = options;
  requireKnown("compareLoops", options, OPTIONS);
  for (const name of ["manual", "graph"] as const) if (name in options) requireLoop(name, options[name]);
  if (typeof messages === "string" ? !messages.trim() : !Array.isArray(messages) || messages.length === 0) {
    throw invalidOptions("messages must be a question, or an array of messages.");
  }
  if (!Array.isArray(followUps) || followUps.some((each) => typeof each !== "string")) {
    throw invalidOptions("followUps must be an array of questions.");
  }
  if (script !== undefined && typeof script !== "function" && !Array.isArray(script)) {
    throw invalidOptions("script must be an array of steps, or a function.");
  }
  if (script && (model ?? options.recording))
    throw invalidOptions(`Give either script or ${model ? "model" : "recording"}.`);
  if (options.ignore !== undefined && typeof options.ignore !== "function")
    throw invalidOptions("ignore must be a function: (difference) => boolean.");
  // Another class may rebuild itself in bindTools, and would then reach the real server from both loops.
  if (model !== undefined && !asArray(asRecord(model).lc_namespace).includes("deepseek")) {
    throw invalidOptions("model must be a SafeChatDeepSeek or a ChatDeepSeek. Bind or wrap it inside your loops.");
  }
  requireCount("timeout", timeout, 1);
  requireCount("maxRequests", maxRequests, 1);
}

/** A loop that failed before any reply, or got nothing but errors that no script asked for, shows nothing of itself. */
function requireStarted({ ending, replies }: Side, { script }: CompareOptions): void {
  const hasFailed = ending.type === "error" || ending.type === "crash";
  if (!hasFailed || replies.some((reply) => script || !("error" in Object(reply)))) return;
  const code = ending.type === "error" ? (ending.code as ErrorCode) : "invalid_options";
  throw new ToolLoopError(code, `Nothing was compared, because both loops failed at the start: ${ending.text}`);
}

export async function compareLoops(options: CompareOptions): Promise<Comparison> {
  requireValid(options);
  const reader = requestReader(options.mask);
  const { manual: first = runManual, graph: second = runGraph } = options;
  const failures: unknown[] = [];
  const watched =
    (answer: Responder): Responder =>
    async (request, signal) => {
      try {
        return checkStep(await answer(request, signal));
      } catch (error) {
        if (!signal.aborted) failures.push(error);
        throw error;
      }
    };
  const { model, mask, recording: file } = options;
  const upstream = model && { baseURL: model.clientConfig.baseURL!, apiKey: model.apiKey as string };
  const recording = file === undefined ? undefined : await openRecording({ recording: file, mask, upstream });
  const real = recording?.answer ?? (model && askUpstream(model));
  const [answerFirst, answerSecond] = shareReplies(options.script, real, reader).map(watched) as [Responder, Responder];
  const isShared = typeof options.tools !== "function";
  const toolRuns = new ToolRuns(isShared);

  const manual = await observe(first, options, { answer: answerFirst, toolRuns, isLive: !!real && !recording?.unused });
  await recording?.save?.();
  if (recording && failures.length > 0) {
    throw invalidOptions(`The first loop does not follow ${file}. ${reasonOf(failures[0])}`, failures[0]);
  }
  const graph = await observe(second, options, { answer: answerSecond, toolRuns: new ToolRuns(isShared, toolRuns) });
  const sides = compareSides(manual, graph, options);
  const { difference } = sides;
  // Two loops that a broken setup stops at the same place are not known to be the same.
  if (!difference && failures.length > 0) {
    const [cause] = failures;
    throw new ToolLoopError("invalid_options", `The script failed for both loops: ${reasonOf(cause)}`, { cause });
  }
  if (!difference) requireStarted(manual, options);
  return toComparison(sides, mask);
}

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

/**
 * A responder for each loop. To the same request, the second loop gets the reply that the first
 * got, so `real`, a model or a recording, is asked once, and a script that counts or draws lots says the same twice.
 */
function shareReplies(
  script: CompareOptions["script"],
  real: Responder | undefined,
  reader: PieceReader,
): [Responder, Responder] {
  const stepAt = follow(real ?? script);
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
    if (!real && typeof bindings !== "object") return stepAt(index)(request, signal);
    if (!earlier) throw new Error(`The first loop got ${given.length} replies, and the model is not asked again.`);
    const reply = typeof bindings === "object" ? rebind(earlier.reply, reader.masks, bindings) : earlier.reply;
    // The second loop meets the same failures, but need not wait them out again.
    return real && "error" in Object(reply) ? ({ ...(reply as object), headers: {} } as Step) : reply;
  };
  return [first, second];
}
