import type { Token } from "./reply.js";

const OPEN = "<think>";
const CLOSE = "</think>";

/** Self-hosted servers put the reasoning in a block at the start of the text. Its tags may be split anywhere. */
export class ThinkTags {
  private place: "start" | "inside" | "after" | "text" = "start";
  private space = "";
  private held = "";

  constructor(private readonly emit: (type: Token["type"], text: string) => void) {}

  add(token: string): void {
    if (this.place === "text") return this.emit("text", token);
    let text = this.held + token;
    this.held = "";
    if (this.place === "start") {
      const rest = text.trimStart();
      this.space += text.slice(0, text.length - rest.length);
      if (!rest.startsWith(OPEN)) {
        this.held = rest;
        return OPEN.startsWith(rest) ? undefined : this.end();
      }
      [this.place, text] = ["inside", rest.slice(OPEN.length)];
    }
    if (this.place === "inside") {
      const close = text.indexOf(CLOSE);
      if (close < 0) {
        const tail = text.slice(text.lastIndexOf("<"));
        if (CLOSE.startsWith(tail)) this.held = tail;
        return this.emit("reasoning", text.slice(0, text.length - this.held.length));
      }
      this.emit("reasoning", text.slice(0, close));
      [this.place, text] = ["after", text.slice(close + CLOSE.length)];
    }
    text = text.trimStart();
    if (text !== "") this.place = "text";
    this.emit("text", text);
  }

  /** Gives what was held back. From here on, everything is text. */
  end(): void {
    const { place, space, held } = this;
    [this.place, this.space, this.held] = ["text", "", ""];
    if (place === "start") this.emit("text", space + held);
    else if (place === "inside") this.emit("reasoning", held);
  }
}
