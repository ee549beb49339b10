// All the text that the loops write for the model to read. Users' snapshots and recordings hold it, so it stays as it is.
import { excerpt } from "../support/json.js";

export const ANSWER_TOOL = "final_answer";

const NOT_RUN = "The call was not run";

export const MODEL_TEXTS = {
  // Why a call was not run.
  unknownTool: (name: string, offered: string[]) =>
    `There is no tool named "${excerpt(name)}". The tools are: ${offered.join(", ") || "none"}.`,
  unusableArguments: (why: string, args: string) => `${NOT_RUN}. Its arguments cannot be used, because ${why}: ${args}`,
  argumentsEndEarly: (length: number, end: string) => `They end too early, after ${length} characters: …${end}`,
  argumentsFault: (character: string, place: number, around: string) =>
    `The fault is the ${JSON.stringify(character)} at character ${place}: …${around}`,
  /** LangChain's own words. */
  schemaMismatch: "Received tool input did not match expected schema",
  strayKey: (explanation: string) => `${NOT_RUN}. ${explanation}`,
  unsteadySchema: `${NOT_RUN}: its schema gives other arguments each time that it reads them.`,
  slowSchema: (timeout: number) => `${NOT_RUN}: its arguments were not checked within ${timeout} ms.`,
  refused: (reason = "") => `${NOT_RUN}: the user refused it.${reason && ` Reason: ${reason}`}`,
  stoppedBefore: `${NOT_RUN}: the run was stopped.`,
  roundLimit: `${NOT_RUN}: the round limit was reached.`,
  earlierCallRunning: (name: string) => `${NOT_RUN}: an earlier call to ${name} may still be running.`,
  laterCallRan: `${NOT_RUN}: other middleware held it back until a later call had run.`,
  replyNotStored: `${NOT_RUN}: the reply that asks for it is not stored. Invoke the graph with durability: "sync".`,

  // Why a call's outcome is not known.
  timedOut: (timeout: number) => `No result after ${timeout} ms. The outcome is unknown.`,
  stoppedDuring: "The run was stopped during this call. The outcome is unknown.",
  alreadyStarted: "The call was started before, and is not run again. The outcome is unknown.",
  leftOpen: "This call was left without a result. It may or may not have run.",

  // What was wrong with the value that a tool returned.
  cannotPause: "The tool asked to pause, which only the graph can do.",
  notAPair: "The tool ran, but did not return the pair [content, artifact].",
  notText: (why: string) => `The tool ran, but its result cannot be sent as text: ${why}.`,
  callbackFailed: (why: string) => `The tool ran, but its result is not shown, because a callback threw: ${why}`,
  commandInList: "The tool ran, but returned a list with a Command in it. Return one Command.",
  commandOutsideGraph: "The tool ran and returned a LangGraph Command, which only the graph can follow.",
  badCommand: (why: string) => `The tool ran, but its Command ${why}`,

  // What stands in for content that is not sent.
  noOutput: "(no output)",
  cut: (length: number) => `\n[cut: the whole result has ${length} characters]`,
  notShown: (kind: string) => `[${kind} not shown]`,
  unreadablePart: (description: string) => `[${description} is not shown, because the model cannot read it]`,
  filteredResult: "[The tool ran. Its result is not shown, because the server's content filter refused it.]",

  // Typed answers and required calls.
  answerTool: "Give your final answer. Always end with this tool and not with text. Call it alone, and once.",
  answerAccepted: "Accepted.",
  answerNotAlone: `The answer was not taken. Read the other results, then call ${ANSWER_TOOL} alone.`,
  answerReminder: `That answer does not have the required form. Give it by calling the tool ${ANSWER_TOOL}.`,
  callRequired: (names: string[]) => `Do not answer in text. Reply with a call to ${names.join(" or ")}.`,
};
