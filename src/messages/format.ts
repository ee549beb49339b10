import { stableJson } from "../support/json.js";
import { type Call, type Turn, normalizeAll } from "./normal.js";

export interface FormatOptions {
  /** Show each reply's reasoning. */
  reasoning?: boolean;
  /** Show each reply's token counts. */
  usage?: boolean;
}

/** Numbers call ids in the order of their first appearance, and remembers each call's tool. */
export class CallNumbers {
  private readonly seen = new Map<string, { label: string; tool: string }>();

  of(id: string, tool: string): { label: string; tool: string } {
    if (id === "") return { label: "#none", tool };
    if (!this.seen.has(id)) this.seen.set(id, { label: `#${this.seen.size + 1}`, tool });
    return this.seen.get(id)!;
  }
}

// All free text is quoted, so no text can pass for a line of the format.
const word = (name: string) => (/^[\w-]+$/.test(name) ? name : JSON.stringify(name));

function labelled(label: string, text: string, indent: string): string[] {
  const lines = text.split("\n").map((line) => JSON.stringify(line));
  if (lines.length === 1) return [`${indent}${label}: ${lines[0]}`];
  return [`${indent}${label}:`, ...lines.map((line) => `${indent}  ${line}`)];
}

export const formatCall = ({ name, args, error }: Call) =>
  `${word(name)}(${error === undefined ? "" : "unusable "}${stableJson(args)})`;

/** The lines of one message. docs/testing.md describes the format, which users' snapshots hold. */
export function formatTurn(turn: Turn, numbers: CallNumbers, options: FormatOptions): string[] {
  let heading = word(turn.role);
  if (turn.role === "tool") {
    const { label, tool } = numbers.of(turn.callId, turn.name);
    heading += ` ${label} ${word(turn.name || tool)}${turn.failed ? " (error)" : ""}`;
  } else if (turn.name) {
    heading += ` ${word(turn.name)}`;
  }
  const isSilent = turn.parts || (turn.text === "" && turn.calls.length > 0);
  const { usage } = turn;
  return [
    ...(isSilent ? [`${heading}:`] : labelled(heading, turn.text, "")),
    ...(turn.parts ?? []).map((part) => `  part ${stableJson(part)}`),
    ...(options.reasoning && turn.reasoning ? labelled("reasoning", turn.reasoning, "  ") : []),
    ...turn.calls.map((call) => `  call ${numbers.of(call.id, call.name).label} ${formatCall(call)}`),
    ...(options.usage && usage ? [`  usage: ${usage.input_tokens} in, ${usage.output_tokens} out`] : []),
  ];
}

/** One text for each message. */
export function formatEach(messages: readonly unknown[], options: FormatOptions = {}): string[] {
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
