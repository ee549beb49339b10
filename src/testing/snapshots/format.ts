// Messages as text. Users' snapshots hold this text: docs/testing.md describes it.
import { requireKnown } from "../../errors.js";
import { type Call, type Turn, normalizeAll } from "../../messages/normal.js";
import { CallNumbers } from "../../messages/pairing.js";
import { asArray, isExactJson, layOutJson, stableJson } from "../../support/json.js";
import { Hider, type Mask } from "./mask.js";

export interface FormatOptions {
  /** Show each reply's reasoning. */
  reasoning?: boolean;
  /** Show each reply's token counts. */
  usage?: boolean;
  /** Print these values as placeholders: `[{ key: "createdAt" }, "uuid", /ORD-\d+/]`. */
  mask?: readonly Mask[];
}

// All free text is quoted, so no text can pass for a line of the format.
export const word = (name: string) => (/^[\w-]+$/.test(name) ? name : JSON.stringify(name));
export const indented = (lines: string[]) => lines.map((line) => `  ${line}`);

function labelled(label: string, text: string): string[] {
  const lines = text.split("\n").map((line) => JSON.stringify(line));
  return lines.length === 1 ? [`${label}: ${lines[0]}`] : [`${label}:`, ...indented(lines)];
}

function labelledData(label: string, json: string): string[] | undefined {
  const lines = layOutJson(json);
  return lines?.with(0, `${label}: ${lines[0]}`);
}

/** Prints the messages of one snapshot, which share the numbers of their calls and placeholders. */
export class Formatter {
  private readonly numbers = new CallNumbers();

  constructor(
    private readonly options: FormatOptions,
    readonly hider = new Hider(options.mask),
  ) {
    requireKnown("The format of messages", options, ["reasoning", "usage", "mask"]);
  }

  /** The lines of one message. */
  lines(turn: Turn): string[] {
    const { numbers, options } = this;
    const hide = <T>(value: T) => this.hider.hide(value, { inReply: turn.role === "assistant" });
    const isResult = turn.role === "tool";
    const name = turn.name || (isResult && numbers.calls.get(turn.callId)?.name);
    const marks = [
      isResult && numbers.label(turn.callId),
      name && word(hide(name)),
      isResult && turn.failed && "(error)",
    ];
    const heading = [word(turn.role), ...marks].filter(Boolean).join(" ");
    const isSilent = turn.parts || (turn.text === "" && turn.calls.length > 0);
    const text = isSilent ? "" : hide(turn.text);
    const data = isResult && isExactJson(turn.text) ? labelledData(heading, text) : undefined;
    const describeCall = ({ name, args, error }: Call) =>
      `${word(name)}(${error === undefined ? "" : "unusable "}${stableJson(hide(args))})`;
    const { usage, refusal } = turn;
    const served = turn.extras?.server_tool_calls;
    const details = [
      ...(turn.parts ?? []).map((part) => `part ${stableJson(hide(part))}`),
      ...(options.reasoning && turn.reasoning ? labelled("reasoning", hide(turn.reasoning)) : []),
      ...turn.calls.map((call) => `call ${numbers.add(call)} ${describeCall(call)}`),
      // These come last, so that their placeholders do not change the numbers in the lines above.
      ...(refusal ? labelled("refusal", hide(refusal)) : []),
      ...asArray(served).flatMap(
        (step) => labelledData("server", JSON.stringify(hide(step))) ?? `server: ${stableJson(hide(step))}`,
      ),
      ...(options.usage && usage ? [`usage: ${usage.input_tokens} in, ${usage.output_tokens} out`] : []),
    ];
    return [...(isSilent ? [`${heading}:`] : (data ?? labelled(heading, text))), ...indented(details)];
  }

  /** One text for each message. */
  each(messages: readonly unknown[]): string[] {
    const turns = normalizeAll(messages);
    this.hider.learnFrom(turns);
    return turns.map((turn) => this.lines(turn).join("\n"));
  }
}

/** A history as text that is the same across runs, loops, providers and LangChain versions. */
export const formatMessages = (messages: readonly unknown[], options: FormatOptions = {}) =>
  new Formatter(options).each(messages).join("\n");
