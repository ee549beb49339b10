// What `ask` and `compare` start from: a question, piped text, --messages and --system.
import type { Command } from "commander";
import { existsSync, fstatSync, statSync } from "node:fs";
import { oneLine } from "../display/transcript.js";
import type { MessageInput } from "../loops/options.js";
import { normalize, normalizeAll } from "../messages/normal.js";
import { readText } from "../platform/node/files.js";
import { excerpt } from "../support/json.js";
import { readHistories } from "./read-histories.js";

export interface ConversationOptions {
  system?: string;
  messages?: string;
  /** Standard input then carries the user's replies. */
  beTheModel?: boolean;
}

const PATIENCE_MS = 1000;
/** The fields beside `messages` that are read, or that only tell how a run ended. */
const NO_INPUT = ["system", "values", "answer", "output", "usage", "error"];

/** A file's name would be sent to the model as a question, and paid for. */
export function refuseFileName(text: string | undefined, command: Command, advice = ""): void {
  if (text === undefined || text === "-") return;
  const isFile = existsSync(text) && statSync(text).isFile();
  if (!isFile && !/^\S+\.(jsonl?|txt|ts|[cm][jt]s)$/i.test(text)) return;
  command.error(
    `error: ${text} is a file's name, and not a question. Use --messages ${text} for a history${advice}, or pipe its text in.`,
  );
}

/** Text that was piped or redirected in. A terminal or /dev/null has none. */
async function readPiped(): Promise<string> {
  const input = fstatSync(0);
  if (!input.isFile() && !input.isFIFO() && !input.isSocket()) return "";
  const reading = readText("-");
  // A program that starts this one often gives it a socket, and never writes to it or closes it.
  const silence = new Promise<undefined>((resolve) => {
    const isSilent = () => !process.stdin.bytesRead && !input.isFile();
    setTimeout(() => setImmediate(() => isSilent() && resolve(undefined)), PATIENCE_MS).unref();
  });
  const text = await Promise.race([reading, silence]);
  if (text !== undefined) return text;
  if (input.isSocket()) {
    console.error('Nothing came on standard input in a second, so it is not used. Pass "-" to wait for it.');
    return "";
  }
  console.error("Waiting for standard input to end. If it holds nothing for the question, add < /dev/null.");
  return reading;
}

async function readHistory(file: string, command: Command): Promise<unknown[]> {
  const histories = await readHistories(file);
  const places = oneLine(excerpt(histories.map(({ path }) => path).join(", ")));
  if (histories.length > 1)
    command.error(`error: ${file} holds ${histories.length} histories, at ${places}. Give a file with one.`);
  const { messages, around } = histories[0]!;
  const unused = Object.keys(around).filter((key) => !NO_INPUT.includes(key));
  if (unused.length > 0)
    console.error(`Only the messages of ${file} are used, and not its ${oneLine(unused.join(", "))}.`);
  return around.system == null ? messages : [{ role: "system", content: around.system }, ...messages];
}

export async function readConversation(
  given: string | undefined,
  { system, messages: file, beTheModel }: ConversationOptions,
  command: Command,
): Promise<MessageInput[]> {
  const uses = [given === "-" && "the question", file === "-" && "--messages", beTheModel && "--be-the-model"];
  const [use, other] = uses.filter(Boolean);
  if (other) command.error(`error: ${use} and ${other} cannot both use standard input.`);

  const history = file === undefined ? [] : await readHistory(file, command);
  const typed = given === "-" ? await readText("-") : given;
  const piped = use ? "" : await readPiped();
  const question = [typed, piped]
    .map((text) => text?.replace(/(?<![\r\n])[\r\n]+$/, ""))
    .filter((text) => text?.trim());

  const turns = normalizeAll(history);
  const isWaiting = turns.length > 0 && !["assistant", "system"].includes(turns.at(-1)!.role);
  if (question.length === 0 && !isWaiting) {
    const why = given === "-" ? "Standard input is empty." : file ? `${file} holds no open question.` : "";
    command.error(`error: ${why} Give a question, such as "(12+30)*2".`.replace("  ", " "));
  }
  // --system takes the place of the history's own prompt.
  const replaces = system !== undefined && history.length > 0 && normalize(history[0]).role === "system";
  return [
    ...(system ? [{ role: "system", content: system }] : []),
    ...(history.slice(replaces ? 1 : 0) as MessageInput[]),
    ...(question.length > 0 ? [{ role: "user", content: question.join("\n\n") }] : []),
  ];
}
