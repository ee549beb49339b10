import { CallNumbers } from "../messages/format.js";
import { type Call, type Turn, normalizeAll } from "../messages/normal.js";
import { stableJson } from "../support/json.js";

// Escape sequences and direction overrides, with which text could redraw or reorder the screen.
const CONTROLS = /(?![\n\t])[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu;

/** Text that a terminal shows and does not obey. JSON stays valid, and means the same. */
export const printable = (text: string) =>
  text
    .replaceAll("\r\n", "\n")
    .replace(CONTROLS, (control) => `\\u${control.charCodeAt(0).toString(16).padStart(4, "0")}`);

export const oneLine = (text: string) =>
  printable(text)
    .split("\n")
    .map((line) => line.trim())
    .filter(Boolean)
    .join(" ");

/** A call as code would make it: `multiply(3, 2)` for a and b, else with the names of its arguments. */
export function describeCall({ name, args }: Call): string {
  if (typeof args === "string") return `${name}(${args})`;
  const isPair = Object.keys(args).join() === "a,b";
  const values = Object.entries(args).map(([key, value]) => (isPair ? "" : `${key}: `) + stableJson(value));
  return `${name}(${values.join(", ")})`;
}

export const contentOf = ({ text, parts }: Turn) => (parts ? stableJson(parts) : text);

/** The lines of each message, for people to read. Snapshots have a stricter format of their own. */
export function describeEach(messages: readonly unknown[]): string[] {
  const numbers = new CallNumbers();
  return normalizeAll(messages).map((turn) => {
    const lines = contentOf(turn) ? contentOf(turn).split("\n") : [];
    for (const call of turn.calls) {
      lines.push(`${numbers.add(call)} asks for ${describeCall(call)}`);
    }
    if (turn.role === "tool") {
      const call = numbers.calls.get(turn.callId);
      lines[0] = `${numbers.label(turn.callId)} ${call ? describeCall(call) : "(no such call)"} → ${lines[0] ?? ""}`;
    }
    return printable(turn.role.padEnd(10) + (lines.join(`\n${" ".repeat(10)}`) || "(empty)"));
  });
}

export const describeMessages = (messages: readonly unknown[]) => describeEach(messages).join("\n");
