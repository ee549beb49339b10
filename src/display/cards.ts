import { escapeHtml } from "./escape.js";
import type { MessageView } from "./view.js";

/** Colours come from the text's own, so that it suits a light page and a dark one. */
export const CARDS_CSS = `
.cards{display:grid;gap:.45em;align-content:start}
.turn{border:1px solid #8885;border-radius:8px;padding:.4em .7em;min-width:0}
.turn.user{background:#3b82f61a}
.turn.tool{margin-left:1.2em;border-left:3px solid #22a06b;background:#22a06b14}
.turn.failed{border-left-color:#e5484d;background:#e5484d14}
.turn.first{outline:2px solid #e8930c;outline-offset:1px}
.role{display:flex;justify-content:space-between;gap:1em;font-size:.75em;opacity:.8}
.role b{letter-spacing:.05em;text-transform:uppercase;font-weight:600}
.text,.turn code{white-space:pre-wrap}
.turn summary,.turn details .text{font-size:.85em;opacity:.8}
.call{margin:.15em 0}
.id{font:.75em ui-monospace,monospace;opacity:.8}`;

const text = (content: string) => (content ? `<div class="text">${escapeHtml(content)}</div>` : "");

const callLine = (label: string, code: string, note: string) =>
  `<div class="call">${label} <code>${escapeHtml(code)}</code> <span class="id">${escapeHtml(note)}</span></div>`;

/** One message, with the index that errors and differences cite. A result repeats its call. */
export function cardHtml({ index, role, reasoning, calls, result, text: said }: MessageView, isMarked = false): string {
  const classes = [
    "turn",
    (role === "user" || role === "tool") && role,
    result && (result.failed || result.call?.answeredAt !== index) && "failed",
    isMarked && "first",
  ];
  return [
    `<div class="${classes.filter(Boolean).join(" ")}">`,
    `<div class="role"><b>${escapeHtml(role)}</b><code>messages[${index}]</code></div>`,
    reasoning && `<details><summary>reasoning</summary>${text(reasoning)}</details>`,
    result ? callLine(result.label, result.call?.code ?? "(no such call)", result.callId) : "",
    text(result ? `↳ ${said}` : said),
    ...calls.map(({ label, code, id, answeredAt }) =>
      callLine(`${label} asks for`, code, answeredAt === undefined ? `${id}, no result` : id),
    ),
    "</div>",
  ].join("");
}
