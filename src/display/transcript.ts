import { type MessageView, viewConversation } from "./view.js";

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

export const ROLE_WIDTH = 10;

/** The lines of one message, for people to read. Snapshots have a stricter format of their own. */
export function describeMessage({ role, text, calls, result }: MessageView): string {
  const said = result ? `${result.label} ${result.call?.code ?? "(no such call)"} → ${text}` : text;
  const lines = [said, ...calls.map(({ label, code }) => `${label} asks for ${code}`)].filter(Boolean).join("\n");
  const body = (lines || "(empty)").replaceAll("\r\n", "\n").replaceAll("\n", `\n${" ".repeat(ROLE_WIDTH)}`);
  return printable(`${role} `.padEnd(ROLE_WIDTH) + body);
}

export const describeMessages = (messages: readonly unknown[]) =>
  viewConversation(messages).map(describeMessage).join("\n");

// A notebook reads text between two dollar signs as mathematics.
export const escapeHtml = (text: string) => printable(text).replace(/[&<>"'$]/g, (char) => `&#${char.charCodeAt(0)};`);
