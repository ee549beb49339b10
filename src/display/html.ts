import { type Turn, normalizeAll } from "../messages/normal.js";
import { type Pair, pairCalls } from "../messages/pairing.js";
import { contentOf, describeCall, printable } from "./transcript.js";

export const escapeHtml = (text: string) => printable(text).replace(/[&<>"'$]/g, (char) => `&#${char.charCodeAt(0)};`);

/** Colours come from the text's own, so that it suits a light page and a dark one. */
export const CONVERSATION_CSS = `
.dtl{display:grid;gap:.5em;align-content:start;line-height:1.45;max-width:52em}
.dtl .turn{border:1px solid #8885;border-radius:8px;padding:.45em .7em;min-width:0}
.dtl .user{background:#3b82f61a}
.dtl .role{font-size:.75em;letter-spacing:.05em;text-transform:uppercase;opacity:.75}
.dtl .text,.dtl code{white-space:pre-wrap;overflow-wrap:anywhere;background:none}
.dtl summary{cursor:pointer;font-size:.85em;opacity:.75}
.dtl details .text{font-size:.85em;opacity:.75}
.dtl .call{margin:.4em 0;padding:.15em .6em;border-left:3px solid #22a06b;background:#22a06b14}
.dtl .call.failed{border-color:#e5484d;background:#e5484d14}
.dtl .id{font:.75em monospace;opacity:.7;overflow-wrap:anywhere}
.dtl .first{outline:2px solid #e8930c;outline-offset:1px}`;

const text = (content: string) => (content ? `<div class="text">${escapeHtml(content)}</div>` : "");

/** A history in which each result stands under its call. The message at `marked` is outlined. */
export function conversationHtml(messages: readonly unknown[], marked = -1): string {
  const turns = normalizeAll(messages);
  const { pairs, strays } = pairCalls(turns);
  const unjoined = new Set(strays);
  const outline = (index: number | undefined) => (index === marked ? " first" : "");

  const callHtml = ({ call, answered }: Pair) => {
    const result = answered === undefined ? undefined : turns[answered];
    return (
      `<div class="call${!result || result.failed ? " failed" : ""}${outline(answered)}">` +
      `<code>${escapeHtml(describeCall(call))}</code> <span class="id">${escapeHtml(call.id)}</span>` +
      `${text(result ? `↳ ${contentOf(result)}` : "↳ no result")}</div>`
    );
  };

  let next = 0;
  const turnHtml = (turn: Turn, index: number) => {
    if (turn.role === "tool" && !unjoined.has(index)) return "";
    const role = turn.role === "tool" ? `tool, with no call ${turn.callId}` : turn.role;
    return (
      `<div class="turn${turn.role === "user" ? " user" : ""}${outline(index)}"><div class="role">${escapeHtml(role)}</div>` +
      (turn.reasoning ? `<details><summary>reasoning</summary>${text(turn.reasoning)}</details>` : "") +
      `${text(contentOf(turn))}${turn.calls.map(() => callHtml(pairs[next++]!)).join("")}</div>`
    );
  };
  return `<div class="dtl">${turns.map(turnHtml).join("")}</div>`;
}
