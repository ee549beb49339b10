import { ToolLoopError } from "../errors.js";
import { type Arguments, parseArguments } from "../messages/arguments.js";
import { type Fields, asArray, asRecord, asString, isRecord } from "../support/json.js";
import type { Completion, Delta, WireUsage } from "./api-types.js";
import { CallList, readCallDelta } from "./calls.js";
import { ThinkTags } from "./think-tags.js";

export interface Token {
  type: "reasoning" | "text";
  text: string;
}

/** The reply starts again after `delay` milliseconds: discard the tokens that came before. */
export interface Retry {
  type: "retry";
  attempt: number;
  delay: number;
  error: ToolLoopError;
}

/** A piece of a call's arguments. The call has not been checked yet, and may never run. */
export interface ArgumentsPiece {
  type: "arguments";
  name: string;
  text: string;
}

export type ModelEvent = Token | ArgumentsPiece | Retry;

export const MAX_REPLY_CHARACTERS = 16_000_000;
const MAX_CALLS = 2000;

const FINISHED = /^(stop|tool_calls?|function_call|tool_use|end_turn|stop_sequence|eos(_token)?)$/i;
export const isFinished = (finishReason: string) => FINISHED.test(finishReason);
export const isCut = (finishReason: string) =>
  /^(length|max_(output_)?tokens|model_length|model_context_window_exceeded)$/i.test(finishReason);

export const tooLarge = (what: string) =>
  new ToolLoopError("reply_too_large", `The reply has more than ${what}. Ask for less at a time.`);

const READ_IN_DELTA = new Set(["role", "content", "reasoning_content", "reasoning", "tool_calls", "index"]);
const READ_IN_COMPLETION = new Set(["choices", "usage", "object", "created"]);

/** `+=` would keep an object alive for every token, at ten times the size of the text. */
class TextBuilder {
  private joined = "";
  private readonly recent: string[] = [];

  add(token: string): void {
    if (this.recent.push(token) === 32) this.toString();
  }

  toString(): string {
    return (this.joined += this.recent.splice(0).join(""));
  }
}

/** Adds up one reply, in time linear in its size. A blocking reply is read as a single delta. */
export class Reply {
  private readonly said = { text: new TextBuilder(), reasoning: new TextBuilder() };
  private readonly callList = new CallList();
  readonly calls = this.callList.calls;
  finishReason = "";
  /** The completion's own fields, such as its id and model. Undefined until one has arrived. */
  head: Fields | undefined;
  usage: WireUsage | undefined;
  /** The entries for `content`, and for `reasoning_content`. */
  readonly logprobs: Record<string, unknown[]> = {};
  /** The message's other fields, such as `server_tool_calls`, `annotations` and `title`. */
  readonly extras = new Map<string, unknown>();
  /** Set when the server calls it `reasoning`, as vLLM, Ollama and OpenRouter do. */
  reasoningField: "reasoning" | undefined;
  private readonly tags = new ThinkTags((type, text) => this.addToken(type, text));
  private hasOwnReasoning = false;
  private hasDeltas = false;
  private size = 0;
  private extraSize = 0;

  constructor(private readonly onToken?: (token: Token | ArgumentsPiece) => void) {}

  get text(): string {
    return this.said.text.toString();
  }

  get reasoning(): string {
    return this.said.reasoning.toString();
  }

  /** `json` is the text that `completion` was parsed from. */
  add(completion: Completion, json: string): void {
    if (isRecord(completion.usage)) this.usage = completion.usage;
    const choice = completion.choices?.[0] ?? {};
    if (!this.head?.model || choice.finish_reason) this.addHead(completion);
    const sizeBefore = this.size;
    this.addDelta(choice.delta ?? {}, json, false);
    this.hasDeltas ||= this.size > sizeBefore;
    // After deltas, a whole message only says them again.
    if (choice.message && !this.hasDeltas) this.addDelta(choice.message, json, true);
    for (const key in choice.logprobs) {
      for (const entry of asArray(choice.logprobs[key])) (this.logprobs[key] ??= []).push(entry);
    }

    // A closing "stop" must not hide an earlier "length".
    // OpenRouter calls a cut call "tool_calls", and gives its provider's reason beside that.
    const { native_finish_reason: native, finish_reason: given } = choice;
    const reason = typeof native === "string" && isCut(native) ? "length" : asString(given);
    if (reason && (!this.finishReason || isFinished(this.finishReason))) this.finishReason = reason;
  }

  /** Call when nothing more will come. */
  end(): void {
    this.tags.end();
  }

  // Some gateways open with a chunk whose id and model are empty.
  private addHead(completion: Fields): void {
    const head = (this.head ??= {});
    for (const key in completion) if (completion[key] && !READ_IN_COMPLETION.has(key)) head[key] ||= completion[key];
  }

  private addToken(type: Token["type"], text: string): void {
    if (text === "") return;
    this.said[type].add(text);
    this.onToken?.({ type, text });
  }

  private addDelta(delta: Delta, json: string, isWhole: boolean): void {
    if (delta.reasoning && !delta.reasoning_content) this.reasoningField = "reasoning";
    const reasoning = asString(delta.reasoning_content) || asString(delta.reasoning);
    if (reasoning) {
      // This server keeps reasoning apart, so tags in the text belong to the answer.
      if (!this.hasOwnReasoning) this.tags.end();
      this.hasOwnReasoning = true;
      this.addToken("reasoning", this.grow(reasoning));
    }
    if (delta.content != null) this.addContent(delta.content);
    if (delta.refusal) this.finishReason = "content_filter";
    for (const key in delta) if (!READ_IN_DELTA.has(key)) this.addExtra(key, delta[key]);
    if (!Array.isArray(delta.tool_calls)) return;

    let reread: Arguments | undefined;
    for (const given of delta.tool_calls) {
      if (!given) continue;
      const call = readCallDelta(given);
      if (isRecord(given.function?.arguments)) call.error = (reread ??= parseArguments(json)).error;
      this.grow(call.id + call.name + call.arguments);
      const joined = isWhole ? this.callList.start(call) : this.callList.add(call, given.index ?? undefined);
      if (call.arguments) this.onToken?.({ type: "arguments", name: joined!.name, text: call.arguments });
      if (this.calls.length > MAX_CALLS) throw tooLarge(`${MAX_CALLS} tool calls`);
    }
  }

  /** Some gateways send a list of parts, and some send a token of digits as a number. */
  private addContent(content: unknown): void {
    if (typeof content === "string" || typeof content === "number") return this.tags.add(this.grow(String(content)));
    for (const part of [content].flat()) {
      const { type, text, thinking, reasoning } = asRecord(part);
      if (type === "reasoning" || type === "thinking") {
        const pieces = [text ?? thinking ?? reasoning].flat().map((each) => asString(asRecord(each).text ?? each));
        // Beside reasoning in its own field, these say it again.
        if (!this.hasOwnReasoning) this.addToken("reasoning", this.grow(pieces.join("")));
      } else if (typeof (text ?? part) === "string") this.addContent(text ?? part);
      else this.addExtra("content_parts", [part]);
    }
  }

  /** Lists and texts come in pieces. Any other value comes whole. */
  private addExtra(key: string, value: unknown): void {
    const before = this.extras.get(key);
    if (value == null || value === before || (value as string | unknown[]).length === 0) return;
    // Not `grow`: a message that follows an extra still has to be read.
    this.extraSize += JSON.stringify(value).length;
    this.grow("");
    if (Array.isArray(before) && Array.isArray(value)) for (const item of value) before.push(item);
    else if (typeof before === "string" && typeof value === "string") this.extras.set(key, before + value);
    else this.extras.set(key, Array.isArray(value) ? [...value] : value);
  }

  private grow(text: string): string {
    this.size += text.length;
    if (this.size + this.extraSize > MAX_REPLY_CHARACTERS) throw tooLarge(`${MAX_REPLY_CHARACTERS} characters`);
    return text;
  }
}
