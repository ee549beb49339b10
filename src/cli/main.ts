#!/usr/bin/env node
// Each command is imported when it is used, so that --help does not wait for LangChain.
import { Command, CommanderError, InvalidArgumentError, Option } from "commander";
import { oneLine } from "../display/transcript.js";
import { ToolLoopError, reasonOf } from "../errors.js";
import type { Mask } from "../testing/snapshots/mask.js";

/** Put in by the build. */
declare const VERSION: string;

const EXIT = { done: 0, failed: 1, usage: 2, interrupted: 130 };

function question(text: string): string {
  if (text.trim() === "") throw new InvalidArgumentError('The question is empty. Write one, such as "(12+30)*2".');
  return text;
}

function milliseconds(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError("Give a whole number of milliseconds.");
  return Number(text);
}

function addMask(text: string, masks: Mask[] = []): Mask[] {
  if (text === "uuid" || text === "time") return [...masks, text];
  if (/^key:./.test(text)) return [...masks, { key: text.slice(4) }];
  const [, source, flags] = /^\/(.+)\/([a-z]*)$/s.exec(text) ?? [];
  try {
    if (source) return [...masks, new RegExp(source, flags)];
  } catch (error) {
    throw new InvalidArgumentError(reasonOf(error));
  }
  throw new InvalidArgumentError(
    "Give key:NAME, uuid, time, or a regular expression in slashes, such as '/ORD-\\d+/'.",
  );
}

/** Without this, the last of two would win, and the first would be dropped with no word. */
function once(value: string, earlier: string | undefined): string {
  if (earlier !== undefined) throw new InvalidArgumentError("Give this option only once.");
  return value;
}

const program = new Command("deepseek-tool-loop")
  .description("Tool calling with DeepSeek on LangChain.js, by hand and with LangGraph.")
  .version(VERSION)
  .exitOverride();

const withConversationOptions = (command: Command) =>
  command
    .option("--tools <file>", "a module that exports your tools (default: add and multiply)", once)
    .option("--system <text>", "the system prompt", once)
    .option("--messages <file>", "a history to go on from, such as the output of ask --json", once)
    .option("--model <name>", "the model (default: DEEPSEEK_MODEL, else deepseek-flash)")
    .option("--offline", "use the practice model even if a key is set");

const exitAtOnce = () => process.exit(EXIT.interrupted);

/** From now on, the first Ctrl-C only aborts this signal. So a run can stop its tools, and print what they did. */
function catchInterrupt(): AbortSignal {
  const stop = new AbortController();
  process.off("SIGINT", exitAtOnce).on("SIGINT", () => (stop.signal.aborted ? exitAtOnce() : stop.abort()));
  return stop.signal;
}

let succeeded = true;

withConversationOptions(program.command("ask"))
  .description("ask a question, and watch the tools run")
  .argument("[question]", "in quotes; - for standard input. Piped text is added to a question", question)
  .addOption(new Option("--engine <loop>", "which loop").choices(["manual", "graph"]).default("manual"))
  .addOption(new Option("--be-the-model", "see each request, and answer it yourself; needs no key").conflicts("model"))
  .option("--approve", "ask before each call that is not read-only")
  .option("--trust-hints", "believe the tools of an MCP server when they say that they are read-only")
  .option("--json", "print {answer, messages, usage}")
  .action(async (text, options, command: Command) => {
    if (options.approve && !process.stdin.isTTY) command.error("error: --approve needs a terminal to ask on.");
    succeeded = await (await import("./ask.js")).ask(text, options, command, catchInterrupt);
  });

withConversationOptions(program.command("compare"))
  .description("run a manual loop and a graph on the same replies, or grade your own")
  .argument("[scenario|question]", "default: every scenario, as a table", question)
  .option("--loop <file>", "your loop: a module whose default export is (model, tools, messages) => messages", once)
  .option("--graph <file>", "the same, for the other side", once)
  .option("--mask <kind>", "values that may differ: key:NAME, uuid, time or /a pattern/; repeat it for more", addMask)
  .option("--recording <file>", "take the replies from this recording; with a key, record it if it is missing", once)
  .option("--timeout <ms>", "how long a loop may make no progress", milliseconds)
  .option("--json", "print the comparison as data")
  .option("--html <file>", "also write it as one self-contained page", once)
  .action(async (subject, options, command: Command) => {
    succeeded = await (await import("./compare.js")).compare(subject, options, command);
  });

program
  .command("check")
  .description("find the message that DeepSeek would refuse")
  .argument("<file>", "messages or a request body, as JSON or JSON Lines; - for standard input")
  .option("--fix", "print the repaired array")
  .option("--no-thinking", "the request has thinking off, so it needs no reasoning_content")
  .option("--json", "print {problems}")
  .action(async (file, options) => {
    succeeded = await (await import("./check.js")).check(file, options);
  });

async function run(): Promise<number> {
  try {
    await program.parseAsync();
    return succeeded ? EXIT.done : EXIT.failed;
  } catch (error) {
    if (error instanceof CommanderError) return error.exitCode === 0 ? EXIT.done : EXIT.usage;
    if (error instanceof ToolLoopError && error.code === "aborted") return EXIT.interrupted;
    console.error(`error: ${oneLine(error instanceof Error ? error.message : reasonOf(error))}`);
    return EXIT.failed;
  }
}

process.on("SIGINT", exitAtOnce);
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  // The reader of a pipe, such as head, has seen enough.
  if (error.code === "EPIPE") process.exit();
  console.error(`error: Cannot write the output: ${oneLine(error.message)}`);
  process.exit(EXIT.failed);
});
process.exitCode = await run();
// A user's tools may hold a timer or a connection open. Leave once the output is written,
// a turn later, since a failed write reports its error after its callback.
process.stdout.write("", () => process.stderr.write("", () => setImmediate(() => process.exit())));
