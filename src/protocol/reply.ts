import { type Arguments, parseArguments } from "../messages/arguments.js";
import { ToolLoopError } from "../errors.js";
import { type Fields, asArray, asRecord, asString, isRecord } from "../support/json.js";
import { CallList, readCallDelta } from "./calls.js";
import type { Token } from "./events.js";

export const MAX_REPLY_CHARACTERS = 16_000_000;
const MAX_CALLS = 2000;

const FINISHED = /^(stop|tool_calls?|function_call|tool_use|end_turn|stop_sequence|eos(_token)?)$/i;
export const isFinished = (finishReason: string) => FINISHED.test(finishReason);

export const tooLarge = (what: string) =>
  new ToolLoopError("reply_too_large", `The reply has more than ${what}. Ask for less at a time.`);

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
  /** The first completion, for its id and model. */
  head: Fields | undefined;
  usage: Fields | undefined;
  logprobs: unknown[] = [];
  readonly serverToolCalls: unknown[] = [];
  readonly annotations: unknown[] = [];
  private hasDeltas = false;
  private size = 0;

  constructor(private readonly onToken?: (token: Token) => void) {}

  get text(): string {
    return this.said.text.toString();
  }

  get reasoning(): string {
    return this.said.reasoning.toString();
  }

  /** `json` is the text that `completion` was parsed from. */
  add(completion: Fields, json: string): void {
    this.head ??= completion;
    if (isRecord(completion.usage)) this.usage = completion.usage;
    const choice = asRecord(asArray(completion.choices)[0]);
    const [delta, sizeBefore] = [asRecord(choice.delta), this.size];
    this.addDelta(delta, json, false);
    this.hasDeltas ||= this.size > sizeBefore;
    // After deltas, a whole message only says them again.
    if (choice.message && !this.hasDeltas) this.addDelta(asRecord(choice.message), json, true);
    if (choice.logprobs) for (const entry of asArray(asRecord(choice.logprobs).content)) this.logprobs.push(entry);

    // A closing "stop" must not hide an earlier "length".
    const reason = asString(choice.finish_reason);
    if (reason && (!this.finishReason || isFinished(this.finishReason))) this.finishReason = reason;
  }

  private addToken(type: Token["type"], text: string): void {
    if (text === "") return;
    this.grow(text);
    this.said[type].add(text);
    this.onToken?.({ type, text });
  }

  private addDelta(delta: Fields, json: string, isWhole: boolean): void {
    // vLLM, Ollama and OpenRouter call it `reasoning`.
    this.addToken("reasoning", asString(delta.reasoning_content) || asString(delta.reasoning));
    this.addToken("text", textOf(delta.content));
    if (delta.refusal) this.finishReason = "content_filter";
    if (delta.server_tool_calls) this.keep(this.serverToolCalls, delta.server_tool_calls);
    if (delta.annotations) this.keep(this.annotations, delta.annotations);
    if (!delta.tool_calls) return;

    let reread: Arguments | undefined;
    for (const given of asArray(delta.tool_calls).map(asRecord)) {
      const call = readCallDelta(given);
      if (isRecord(asRecord(given.function).arguments)) call.error = (reread ??= parseArguments(json)).error;
      this.grow(call.id + call.name + call.arguments);
      if (isWhole) this.callList.start(call);
      else this.callList.add(call, given.index ?? undefined);
      if (this.calls.length > MAX_CALLS) throw tooLarge(`${MAX_CALLS} tool calls`);
    }
  }

  private keep(list: unknown[], items: unknown): void {
    for (const item of asArray(items)) {
      this.grow(JSON.stringify(item));
      list.push(item);
    }
  }

  private grow(text: string): void {
    this.size += text.length;
    if (this.size > MAX_REPLY_CHARACTERS) throw tooLarge(`${MAX_REPLY_CHARACTERS} characters`);
  }
}

/** Some gateways send a list of parts, and some send a token of digits as a number. */
function textOf(content: unknown): string {
  if (Array.isArray(content)) {
    const spoken = content.map(asRecord).filter(({ type }) => type !== "reasoning" && type !== "thinking");
    return spoken.map((part) => asString(part.text)).join("");
  }
  return typeof content === "number" ? String(content) : asString(content);
}
