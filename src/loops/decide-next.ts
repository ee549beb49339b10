import type { BaseMessage } from "@langchain/core/messages";
import { findByName } from "../deepseek/tool-names.js";
import { ToolLoopError } from "../errors.js";
import { type Round, latestRound, usageOf } from "../messages/history.js";
import { normalize } from "../messages/normal.js";
import { abortError, callOption } from "../tools/guard.js";
import { wholeTextOf } from "../tools/result.js";
import type { Run } from "./create-run.js";
import { answerReminder, outputOfCall, outputOfText } from "./typed-answer.js";

export interface Answer {
  type: "answer";
  answer: string;
  output: unknown;
}

export type Next =
  | { type: "tools" }
  /** `feedback` goes into the history first. */
  | { type: "model"; feedback: BaseMessage[] }
  | Answer
  | { type: "stop"; error: ToolLoopError };

const stop = (error: ToolLoopError): Next => ({ type: "stop", error });

/**
 * Step 5: what follows a reply or its results. Every ending is decided here, so a new one is one
 * more line. `rounds` counts the replies since the question. The graph asks twice about the same messages.
 */
export async function decideNext(run: Run, messages: BaseMessage[], rounds: number): Promise<Next> {
  const round = latestRound(messages);
  const isOverLimit = rounds > run.maxRounds;
  if (round.open.length > 0) return isOverLimit ? stop(roundLimit(run, "asks for tools")) : { type: "tools" };

  const answer = await findAnswer(run, round);
  if (answer) return answer;
  if (run.config.signal?.aborted) return stop(abortError(run));
  if (isOverLimit) return stop(roundLimit(run, "gives no answer in the form of output"));
  const stopped = run.stopWhen && (await (run.stops.get(messages.at(-1)!) ?? askStopWhen(run, messages, rounds)));
  if (stopped) return stop(stopped);

  const lacksOutput = run.output && messages.at(-1) === round.reply;
  return { type: "model", feedback: lacksOutput ? [answerReminder()] : [] };
}

/** The model's text, its call to the answer tool, or the result of a `returnDirect` tool. */
async function findAnswer(
  { tools, output: answerTool }: Run,
  { reply, calls, later }: Round,
): Promise<Answer | undefined> {
  const toolOf = (result: BaseMessage) => findByName(tools, result.name ?? "");
  const last = later.at(-1);
  const isSuccess = (message: BaseMessage) => message.type === "tool" && !normalize(message).failed;
  if (answerTool && last && toolOf(last) === answerTool && isSuccess(last)) {
    const { args } = calls[0]!;
    return { type: "answer", answer: JSON.stringify(args), output: await outputOfCall(answerTool, args) };
  }
  // A question that came later has not been answered.
  if (last && last.type !== "tool") return undefined;
  const said = last ? later.findLast((each) => toolOf(each)?.returnDirect && isSuccess(each)) : reply;
  if (!said) return undefined;
  const text = wholeTextOf(said);
  const checked = answerTool ? await outputOfText(answerTool, text) : { output: undefined };
  return checked && { type: "answer", answer: text, ...checked };
}

const roundLimit = ({ maxRounds }: Run, what: string) =>
  new ToolLoopError(
    "max_rounds",
    `The model still ${what} after ${maxRounds} rounds. Raise maxRounds, or go on from error.messages.`,
  );

function askStopWhen(run: Run, messages: BaseMessage[], rounds: number): Promise<ToolLoopError | undefined> {
  const last = messages.at(-1);
  if (!last) return Promise.resolve(undefined);
  const ask = () => run.stopWhen!({ messages: [...messages], usage: usageOf(messages, rounds), rounds });
  const message = `stopWhen ended the run after round ${rounds}. To go on, send error.messages again.`;
  const ending = callOption(run, "stopWhen", ask).then(
    (isDone) => (isDone ? new ToolLoopError("stopped", message) : undefined),
    (error: ToolLoopError) => error,
  );
  run.stops.set(last, ending);
  return ending;
}
