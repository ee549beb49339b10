import { type Interface, createInterface } from "node:readline";

/** Lines from standard input. One reader serves the whole run, so that lines which were piped in wait their turn. */
export class Keyboard {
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
