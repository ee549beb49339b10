import { stableJson } from "../support/json.js";
import { type Call, type Turn, normalizeAll } from "./normal.js";

export interface FormatOptions {
  /** Show each reply's reasoning. */
  reasoning?: boolean;
  /** Show each reply's token counts. */
  usage?: boolean;
}

/** Numbers call ids in the order of their first appearance, and remembers each id's latest call. */
export class CallNumbers {
  readonly calls = new Map<string, Call>();
  private readonly numbers = new Map<string, number>();

  label(id: string): string {
    if (id === "") return "#none";
    if (!this.numbers.has(id)) this.numbers.set(id, this.numbers.size + 1);
    return `#${this.numbers.get(id)}`;
  }

  add(call: Call): string {
    this.calls.set(call.id, call);
    return this.label(call.id);
  }
}

// All free text is quoted, so no text can pass for a line of the format.
const word = (name: string) => (/^[\w-]+$/.test(name) ? name : JSON.stringify(name));

function labelled(label: string, text: string, indent: string): string[] {
  const lines = text.split("\n").map((line) => JSON.stringify(line));
  if (lines.length === 1) return [`${indent}${label}: ${lines[0]}`];
  return [`${indent}${label}:`, ...lines.map((line) => `${indent}  ${line}`)];
}

const formatCall = ({ name, args, error }: Call) =>
  `${word(name)}(${error === undefined ? "" : "unusable "}${stableJson(args)})`;

/** The lines of one message. docs/testing.md describes the format, which users' snapshots hold. */
export function formatTurn(turn: Turn, numbers: CallNumbers, options: FormatOptions): string[] {
  const isResult = turn.role === "tool";
  const name = turn.name || (isResult && numbers.calls.get(turn.callId)?.name);
  const marks = [isResult && numbers.label(turn.callId), name && word(name), isResult && turn.failed && "(error)"];
  const heading = [word(turn.role), ...marks].filter(Boolean).join(" ");
  const isSilent = turn.parts || (turn.text === "" && turn.calls.length > 0);
  const { usage } = turn;
  return [
    ...(isSilent ? [`${heading}:`] : labelled(heading, turn.text, "")),
    ...(turn.parts ?? []).map((part) => `  part ${stableJson(part)}`),
    ...(options.reasoning && turn.reasoning ? labelled("reasoning", turn.reasoning, "  ") : []),
    ...turn.calls.map((call) => `  call ${numbers.add(call)} ${formatCall(call)}`),
    ...(options.usage && usage ? [`  usage: ${usage.input_tokens} in, ${usage.output_tokens} out`] : []),
  ];
}

/** One text for each message. */
function formatEach(messages: readonly unknown[], options: FormatOptions = {}): string[] {
  const numbers = new CallNumbers();
  return normalizeAll(messages).map((turn) => formatTurn(turn, numbers, options).join("\n"));
}

/** A history as text that is the same across runs, loops, providers and LangChain versions. */
export const formatMessages = (messages: readonly unknown[], options: FormatOptions = {}) =>
  formatEach(messages, options).join("\n");

/** The first message at which two histories are not the same conversation. */
export function firstDifference(
  leftMessages: readonly unknown[],
  rightMessages: readonly unknown[],
  options: FormatOptions = {},
): { index: number; left: string; right: string } | undefined {
  const left = formatEach(leftMessages, options);
  const right = formatEach(rightMessages, options);
  const longer = left.length > right.length ? left : right;
  const index = longer.findIndex((_, at) => left[at] !== right[at]);
  if (index < 0) return undefined;
  return { index, left: left[index] ?? "(no message)", right: right[index] ?? "(no message)" };
}
