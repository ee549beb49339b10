import { createParser } from "eventsource-parser";
import { network } from "#platform/network";
import { ToolLoopError } from "../errors.js";
import type { Receiver } from "./network.js";
import { asArray, asRecord, excerpt, isRecord, tryParse } from "../support/json.js";
import { ChunkParser } from "./envelope.js";
import { httpFailure } from "./failures.js";
import { MAX_REPLY_CHARACTERS, type Reply, tooLarge } from "./reply.js";

// One JSON body or one event; room for the escapes of the longest reply.
const MAX_PIECE_CHARACTERS = 2 * MAX_REPLY_CHARACTERS;
const MAX_ERROR_CHARACTERS = 64_000;
const MAY_BE_OURS = /"(choices|error)"\s*:/;

/**
 * Reads a response into a Reply. Whether it is JSON or an event stream is told by its first
 * character, since gateways answer in either form whatever was asked and whatever they declare.
 */
export class ResponseReader implements Receiver {
  private status = 200;
  private retryAfter: string | undefined;
  private form: "unknown" | "whole" | "events" = "unknown";
  private body = "";
  private firstIgnored = "";
  private sinceLastEvent = 0;
  private done = false;
  private readonly decode = network.createDecoder();
  private readonly chunks = new ChunkParser();
  private readonly events = createParser({
    onEvent: ({ event, data }) => this.readEvent(event, data),
    onComment: () => (this.sinceLastEvent = 0),
    onError: ({ line = "" }) => this.readOtherLine(line),
  });

  constructor(
    private readonly reply: Reply,
    private readonly hideKey: (text: string) => string,
  ) {}

  start(status: number, retryAfter: string | undefined): void {
    this.status = status;
    this.retryAfter = retryAfter;
  }

  receive(bytes: Uint8Array): boolean {
    let text = this.decode(bytes);
    if (this.form === "unknown") {
      text = text.trimStart();
      if (text === "") return false;
      this.form = this.status < 300 && !/^[{[<]/.test(text) ? "events" : "whole";
    }
    this.sinceLastEvent += text.length;
    if (this.form === "events") this.events.feed(text);
    else this.body += text;
    if (Math.max(this.sinceLastEvent, this.body.length) > MAX_PIECE_CHARACTERS)
      throw tooLarge(`${MAX_PIECE_CHARACTERS} characters in one piece`);
    return this.done || (this.status >= 300 && this.body.length > MAX_ERROR_CHARACTERS);
  }

  /** Call when the response has ended. Throws if it was an error. */
  end(): void {
    if (this.status >= 300) throw httpFailure(this.status, this.hideKey(this.body), this.retryAfter);
    if (this.form === "events") this.events.feed("\n\n");
    const whole = this.body || this.firstIgnored;
    if (whole && !this.reply.head) this.readCompletion(whole, tryParse(whole));
    // Among events, stray JSON is an error or a damaged chunk. Either way the reply is not whole.
    else if (this.body.includes("{")) throw httpFailure(200, this.hideKey(this.body));
    this.reply.end();
  }

  /** SSE says to ignore an unknown field. But a plain body, often an error, can follow keep-alive comments. */
  private readOtherLine(line: string): void {
    const isField = /^[\w.-]+(:|$)/.test(line) && !line.startsWith("error:") && !MAY_BE_OURS.test(line);
    if (isField) this.firstIgnored ||= line;
    else this.body += `${line}\n`;
  }

  private readEvent(event: string | undefined, data: string): void {
    this.sinceLastEvent = 0;
    if (this.done || data === "") return;
    if (event === "error") throw httpFailure(200, this.hideKey(data));
    if (data.startsWith("[DONE]")) this.done = true;
    // An event of another name, such as "ping", is for another listener.
    else if (!event || event === "message" || MAY_BE_OURS.test(data) || data.includes('"usage"'))
      this.readCompletion(data, this.chunks.parse(data));
  }

  private readCompletion(json: string, completion: unknown): void {
    if (!isRecord(completion)) {
      const shown = excerpt(this.hideKey(json));
      throw new ToolLoopError(
        "broken_reply",
        `The reply is not a chat completion. Check the base URL, or try again. It reads: ${shown}`,
      );
    }
    const isError = completion.error || (!completion.choices && (completion.message || completion.detail));
    if (isError) throw httpFailure(200, this.hideKey(json));
    const [choice] = asArray(completion.choices);
    if (asRecord(choice).error) throw httpFailure(200, this.hideKey(JSON.stringify(choice)));
    this.reply.add(completion, json);
  }
}
