import { ToolLoopError } from "../support/errors.js";
import { type Fields, asArray, asRecord, asString, isRecord, tryParse } from "../support/json.js";
import type { Token } from "./events.js";

export const MAX_REPLY_CHARACTERS = 16_000_000;
export const MAX_CALLS = 2000;

const FINISHED = /^(stop|tool_calls?|function_call|tool_use|end_turn|stop_sequence|eos(_token)?)$/i;
export const isFinished = (finishReason: string) => FINISHED.test(finishReason);

export const tooLarge = (what: string) =>
  new ToolLoopError("reply_too_large", `The reply has more than ${what}. Ask for less at a time.`);

export interface RawCall {
  id: string;
  name: string;
  arguments: string;
}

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
  /** In the order of their indexes, whichever began first. */
  readonly calls: (RawCall & { position: number })[] = [];
  finishReason = "";
  /** The first completion, for its id and model. */
  head: Fields | undefined;
  usage: Fields | undefined;
  logprobs: unknown[] = [];
  private readonly callsByIndex = new Map<unknown, RawCall>();
  private size = 0;

  constructor(private readonly onToken?: (token: Token) => void) {}

  get text(): string {
    return this.said.text.toString();
  }

  get reasoning(): string {
    return this.said.reasoning.toString();
  }

  add(completion: Fields): void {
    this.head ??= completion;
    if (isRecord(completion.usage)) this.usage = completion.usage;
    const choice = asRecord(asArray(completion.choices)[0]);
    const whole = !isRecord(choice.delta);
    const delta = asRecord(whole ? choice.message : choice.delta);
    // vLLM, Ollama and OpenRouter call it `reasoning`.
    this.addToken("reasoning", asString(delta.reasoning_content) || asString(delta.reasoning));
    this.addToken("text", textOf(delta.content));
    if (delta.tool_calls) for (const call of asArray(delta.tool_calls)) this.addCall(asRecord(call), whole);
    if (choice.logprobs) for (const entry of asArray(asRecord(choice.logprobs).content)) this.logprobs.push(entry);

    // A closing "stop" must not hide an earlier "length".
    const reason = delta.refusal ? "content_filter" : asString(choice.finish_reason);
    if (reason && (!this.finishReason || isFinished(this.finishReason))) this.finishReason = reason;
  }

  private addToken(type: Token["type"], text: string): void {
    if (text === "") return;
    this.grow(text);
    this.said[type].add(text);
    this.onToken?.({ type, text });
  }

  private addCall(delta: Fields, whole: boolean): void {
    const { name: givenName, arguments: given } = asRecord(delta.function);
    const id = typeof delta.id === "number" ? String(delta.id) : asString(delta.id);
    const name = asString(givenName);
    const fragment = typeof given === "string" ? given : given == null ? "" : JSON.stringify(given);
    this.grow(id + name + fragment);

    const index = delta.index ?? undefined;
    const call = index === undefined && id ? this.calls.findLast((each) => each.id === id) : undefined;
    const current = call ?? this.callsByIndex.get(index);
    const next = { id, name, arguments: fragment };
    if (whole || !current || startsAnother(current, next)) {
      if (this.calls.length === MAX_CALLS) throw tooLarge(`${MAX_CALLS} tool calls`);
      const position = typeof index === "number" && !whole ? index : (this.calls.at(-1)?.position ?? 0);
      const started = { ...next, position };
      this.calls.splice(this.calls.findLastIndex((each) => each.position <= position) + 1, 0, started);
      this.callsByIndex.set(index, started).set(undefined, started);
      return;
    }
    current.id ||= id;
    if (name !== current.name) current.name += name;
    current.arguments += fragment;
  }

  private grow(text: string): void {
    this.size += text.length;
    if (this.size > MAX_REPLY_CHARACTERS) throw tooLarge(`${MAX_REPLY_CHARACTERS} characters`);
  }
}

/** Some servers give every call the same index, or none; others repeat id and name in each delta. */
function startsAnother(current: RawCall, next: RawCall): boolean {
  if (next.name === "" || current.name === "") return false;
  if (next.id && current.id && next.id !== current.id) return true;
  if (next.name !== current.name) return current.arguments !== "";
  return next.arguments.startsWith("{") && current.arguments.endsWith("}") && isRecord(tryParse(current.arguments));
}

/** Some gateways send a list of parts, and some send a token of digits as a number. */
function textOf(content: unknown): string {
  if (Array.isArray(content)) return content.map((part) => asString(asRecord(part).text)).join("");
  return typeof content === "number" ? String(content) : asString(content);
}
