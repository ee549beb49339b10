import type { ToolCall, UsageMetadata } from "@langchain/core/messages";
import { type Interface, createInterface } from "node:readline";
import type { Ora } from "ora";
import type { Token } from "../deepseek/reply.js";
import { oneLine, printable } from "../display/transcript.js";
import { type MessageView, describeCall, viewConversation } from "../display/view.js";
import { excerpt } from "../support/json.js";
import type { LoopEvent } from "../tools/guard.js";
import { padToWidth } from "./columns.js";
import stringWidth from "string-width";

const { stdout, stderr, env } = process;
const isScreen = stdout.isTTY && env.TERM !== "dumb";
const hasColor = isScreen && !env.NO_COLOR;
const dim = (text: string) => (hasColor ? `\x1b[2m${text}\x1b[22m` : text);

/** Shows a run as it happens. A pipe cannot take text back, so it gets each reply once it is whole. */
export class LiveView {
  /** The kind of token that the cursor stands after. */
  private writing: Token["type"] | undefined;
  private calls = new Map<string, string>();
  private callWidth = 0;
  private readonly keyboard = new Keyboard();

  private constructor(
    private readonly quiet: boolean,
    private readonly spinner: Ora | undefined,
  ) {}

  static async open({ quiet }: { quiet: boolean }): Promise<LiveView> {
    // On a terminal that reports no width, ora would erase lines without end.
    const ora = isScreen && stderr.columns > 0 ? (await import("ora")).default : undefined;
    return new LiveView(quiet, ora?.({ text: "waiting", color: false, discardStdin: false }).start());
  }

  show(event: LoopEvent): void {
    if (event.type === "retry") {
      const discard = this.writing ? " Ignore the unfinished reply above." : "";
      this.close();
      stderr.write(
        `Retry ${event.attempt} in ${(event.delay / 1000).toFixed(1)} s, after: ${oneLine(event.error.message)}${discard}\n`,
      );
      this.spinner?.start();
    } else if (this.quiet || event.type === "call" || event.type === "arguments") {
      return;
    } else if (event.type === "message") {
      this.close();
      this.showMessage(viewConversation([event.message])[0]!);
      this.spinner?.start();
    } else if (isScreen) {
      this.showToken(event);
    }
  }

  showUsage({ input_tokens: input, output_tokens: output, input_token_details: details }: UsageMetadata): void {
    const cached = details?.cache_read === undefined ? "" : ` (${details.cache_read} cache hits)`;
    stdout.write(dim(`tokens: ${input} in${cached}, ${output} out\n`));
  }

  /** Shows the whole call, since a part that was cut off could be the harmful one. */
  async confirm(call: ToolCall): Promise<boolean> {
    const reply = await this.read(`Run ${oneLine(describeCall(call))}? [y/N] `);
    return /^y(es)?$/i.test(reply?.trim() ?? "");
  }

  async read(prompt: string): Promise<string | undefined> {
    this.close();
    const line = await this.keyboard.read(prompt);
    this.spinner?.start();
    return line;
  }

  /** Stops the spinner and ends an open line. */
  close(): void {
    if (this.spinner?.isSpinning) this.spinner.stop();
    if (this.writing) stdout.write("\n");
    this.writing = undefined;
  }

  private showToken({ type, text }: Token): void {
    if (text === "") return;
    if (this.writing !== type) this.close();
    this.writing = type;
    stdout.write(type === "reasoning" ? dim(printable(text)) : printable(text));
  }

  private showMessage({ text, reasoning, calls, result }: MessageView): void {
    if (result) {
      const call = padToWidth(this.calls.get(result.callId) ?? result.callId, this.callWidth);
      stdout.write(`  ${call} → ${oneLine(excerpt(text))}\n`);
      return;
    }
    if (!isScreen) {
      this.showToken({ type: "reasoning", text: reasoning ? `(reasoning) ${reasoning}` : "" });
      this.showToken({ type: "text", text });
      this.close();
    }
    this.calls = new Map(calls.map((call) => [call.id, oneLine(excerpt(call.code, 80))]));
    this.callWidth = Math.max(0, ...[...this.calls.values()].map((call) => stringWidth(call)));
  }
}

/** Lines from standard input. One reader serves the whole run, so that lines which were piped in wait their turn. */
class Keyboard {
  private terminal: Interface | undefined;
  private lines: AsyncIterator<string> | undefined;

  /** Prompts on stderr. Gives undefined at the end of the input. */
  async read(prompt: string): Promise<string | undefined> {
    const { stdin, stderr } = process;
    this.terminal ??= createInterface({ input: stdin, output: stderr }).on("SIGINT", () => process.emit("SIGINT"));
    this.lines ??= this.terminal[Symbol.asyncIterator]();
    const lastLine = prompt.lastIndexOf("\n") + 1;
    stderr.write(stdin.isTTY ? prompt.slice(0, lastLine) : prompt);
    if (stdin.isTTY) {
      this.terminal.setPrompt(prompt.slice(lastLine));
      this.terminal.prompt();
    }
    const { value } = await this.lines.next();
    if (!stdin.isTTY) stderr.write("\n");
    // On a terminal, a line that was typed ahead must not answer a question that the user has not seen.
    else this.close();
    return value;
  }

  close(): void {
    this.terminal?.close();
    this.terminal = this.lines = undefined;
  }
}
