import { ToolLoopError, requireKnown } from "../../errors.js";
import { type Call, type Turn, normalizeAll } from "../../messages/normal.js";
import { excerpt, stableJson } from "../../support/json.js";
import { type Mask, type Masked, Masks, type Replacer, numbering } from "./mask.js";

export interface FormatOptions {
  /** Show each reply's reasoning. */
  reasoning?: boolean;
  /** Show each reply's token counts. */
  usage?: boolean;
  /** Print these values as numbered placeholders: `["uuid", "time", /ORD-\d+/]`. */
  mask?: readonly Mask[];
}

/** Throws on any other value, so that `.not` cannot pass on one that is no history at all. */
export function asHistory(value: unknown): unknown[] {
  if (Array.isArray(value)) return value;
  throw new ToolLoopError(
    "invalid_history",
    `Expected an array of messages. For a result or a graph's state, pass its .messages. Received: ${excerpt(stableJson(value), 80)}`,
  );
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

/** Prints the messages of one snapshot, which share the numbers of their calls and placeholders. */
export class Formatter {
  private readonly numbers = new CallNumbers();
  private readonly readings = new ClockReadings();
  readonly masks: Masks;

  constructor(
    private readonly options: FormatOptions,
    private readonly placeholder: Replacer = numbering(),
  ) {
    requireKnown("The format of messages", options, ["reasoning", "usage", "mask"]);
    this.masks = new Masks(options.mask);
  }

  hide<T>(value: T): T {
    return this.masks.replaceIn(value, (masked) => this.placeholder(this.readings.merge(masked)));
  }

  /** The lines of one message. docs/testing.md describes the format, which users' snapshots hold. */
  lines(turn: Turn): string[] {
    const { numbers, options } = this;
    const isResult = turn.role === "tool";
    if (turn.role === "assistant") this.readings.nextRound();
    const name = turn.name || (isResult && numbers.calls.get(turn.callId)?.name);
    const marks = [
      isResult && numbers.label(turn.callId),
      name && word(this.hide(name)),
      isResult && turn.failed && "(error)",
    ];
    const heading = [word(turn.role), ...marks].filter(Boolean).join(" ");
    const isSilent = turn.parts || (turn.text === "" && turn.calls.length > 0);
    const { usage } = turn;
    return [
      ...(isSilent ? [`${heading}:`] : labelled(heading, this.hide(turn.text), "")),
      ...(turn.parts ?? []).map((part) => `  part ${stableJson(this.hide(part))}`),
      ...(options.reasoning && turn.reasoning ? labelled("reasoning", this.hide(turn.reasoning), "  ") : []),
      ...turn.calls.map((call) => `  call ${numbers.add(call)} ${this.call(call)}`),
      ...(options.usage && usage ? [`  usage: ${usage.input_tokens} in, ${usage.output_tokens} out`] : []),
    ];
  }

  /** One text for each message. */
  each(messages: unknown): string[] {
    return normalizeAll(asHistory(messages)).map((turn) => this.lines(turn).join("\n"));
  }

  private call({ name, args, error }: Call): string {
    return `${word(name)}(${error === undefined ? "" : "unusable "}${stableJson(this.hide(args))})`;
  }
}

/** A history as text that is the same across runs, loops, providers and LangChain versions. */
export const formatMessages = (messages: readonly unknown[], options: FormatOptions = {}) =>
  new Formatter(options).each(messages).join("\n");

/** The first message at which two histories are not the same conversation. */
export function firstDifference(
  leftMessages: unknown,
  rightMessages: unknown,
  options: FormatOptions = {},
  placeholders: () => Replacer = numbering,
): { index: number; left: string; right: string } | undefined {
  const left = new Formatter(options, placeholders()).each(leftMessages);
  const right = new Formatter(options, placeholders()).each(rightMessages);
  const longer = left.length > right.length ? left : right;
  const index = longer.findIndex((_, at) => left[at] !== right[at]);
  if (index < 0) return undefined;
  return { index, left: left[index] ?? "(no message)", right: right[index] ?? "(no message)" };
}

const THIS_RUN_MS = 600_000;
const SAME_MOMENT_MS = 750;

/** NaN for a time that is no fresh reading. With no date, its zone and so its age cannot be told. */
function momentOf(time: string): number {
  if (time[2] === ":") return Date.parse(`1970-01-01T${time}`);
  const at = time.length > "2027-01-02T08:00".length ? Date.parse(time) : Number.NaN;
  return Math.abs(Date.now() - at) < THIS_RUN_MS ? at : Number.NaN;
}

/**
 * Two tools in one round, or `createdAt` and `updatedAt` in one result, read the clock at about the
 * same moment. Whether they get the same millisecond is chance, so their readings count as one value.
 */
export class ClockReadings {
  private readonly known = new Map<string, Masked>();
  private round: { at: number; masked: Masked }[] = [];

  /** Between rounds a model answers, which takes seconds when recording and no time in a replay. */
  nextRound(): void {
    this.round = [];
  }

  merge(masked: Masked): Masked {
    if (masked.kind !== "time") return masked;
    const known = this.known.get(masked.value);
    const at = momentOf(masked.value);
    if (known || Number.isNaN(at)) return known ?? masked;
    const twin = this.round.find((reading) => Math.abs(reading.at - at) < SAME_MOMENT_MS)?.masked;
    if (!twin) this.round.push({ at, masked });
    this.known.set(masked.value, twin ?? masked);
    return twin ?? masked;
  }
}
