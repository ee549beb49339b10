import { createParser } from "eventsource-parser";
import { network } from "#platform/network";
import { ToolLoopError } from "../errors.js";
import type { Receiver } from "../platform/types.js";
import { type Fields, excerpt, isRecord, tryParse } from "../support/json.js";
import type { Completion } from "./api-types.js";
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
    const { error, choices, message, detail } = completion as Completion;
    if (error || (!choices && (message || detail))) throw httpFailure(200, this.hideKey(json));
    if (choices?.[0]?.error) throw httpFailure(200, this.hideKey(JSON.stringify(choices[0])));
    this.reply.add(completion, json);
  }
}

interface Envelope {
  before: string;
  after: string;
  chunk: unknown;
  holder: Fields;
  key: string;
}

// Some servers put a counter or padding in every chunk. Then there is nothing to learn.
const MAX_FRUITLESS_TRIES = 8;

/**
 * JSON.parse for the chunks of one stream. Nearly every chunk is the one before it with another
 * token, so only the token is parsed, and put into the same object. Use the result at once.
 */
export class ChunkParser {
  private envelope: Envelope | undefined;
  private tries = 0;

  parse(json: string): unknown {
    if (this.envelope) {
      const { before, after, chunk, holder, key } = this.envelope;
      const end = json.length - after.length;
      // Comparing slices is several times faster than startsWith and endsWith.
      const fits = json.slice(0, before.length) === before && json.slice(end) === after;
      const token = fits && readString(json.slice(before.length, end));
      if (typeof token === "string") {
        this.tries = 0;
        holder[key] = token;
        return chunk;
      }
    }
    const chunk = tryParse(json);
    if (this.tries++ < MAX_FRUITLESS_TRIES) this.envelope = learn(json, chunk);
    return chunk;
  }
}

// oxlint-disable-next-line no-control-regex -- JSON forbids these in a string
const PLAIN_STRING = /^"[^"\\\0-\x1f]*"$/;
const readString = (literal: string) => (PLAIN_STRING.test(literal) ? literal.slice(1, -1) : tryParse(literal));

function findToken(chunk: unknown): { holder: Fields; key: string } | undefined {
  const delta = (chunk as Completion | undefined)?.choices?.[0]?.delta ?? {};
  const call = delta.tool_calls?.[0]?.function;
  if (call?.arguments) return { holder: call, key: "arguments" };
  const key = ["content", "reasoning_content", "reasoning"].find((name) => delta[name]);
  return key === undefined ? undefined : { holder: delta, key };
}

function learn(json: string, chunk: unknown): Envelope | undefined {
  const token = findToken(chunk);
  if (typeof token?.holder[token.key] !== "string") return undefined;
  const { key } = token;
  const literal = JSON.stringify(token.holder[key]);
  const start = json.indexOf(literal, json.indexOf(`"${key}"`) + key.length + 2);
  if (start < 0) return undefined;
  const [before, after] = [json.slice(0, start), json.slice(start + literal.length)];

  // The proof that this is the token's place: another string put there comes out as the token.
  const probe = `${token.holder[key] as string}?`;
  const probed = tryParse(before + JSON.stringify(probe) + after);
  const found = findToken(probed);
  return found?.key === key && found.holder[key] === probe ? { before, after, chunk: probed, ...found } : undefined;
}
