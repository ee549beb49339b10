import type { CallView, MessageView } from "../../src/display/view.js";

/** One line of a conversation: a message's text, one of its calls, or a result. */
export interface Row {
  kind: "text" | "call" | "result";
  message: MessageView;
  text: string;
  id?: string;
  failed?: boolean;
  /** A call and its result share this number, and so a colour. */
  lane?: number;
  /** For a result: the row of its call. */
  callRow?: number;
}

export function toRows(views: MessageView[]): Row[] {
  const rows: Row[] = [];
  const placed = new Map<CallView | undefined, { lane: number; callRow: number }>();
  for (const message of views) {
    const { text, calls, result } = message;
    if (result) {
      const failed = result.failed || !result.call;
      rows.push({ kind: "result", message, text, id: result.callId, failed, ...placed.get(result.call) });
    } else if (text || calls.length === 0) rows.push({ kind: "text", message, text });
    for (const call of calls) {
      const lane = placed.size;
      placed.set(call, { lane, callRow: rows.length });
      rows.push({ kind: "call", message, text: call.code, id: call.id, failed: !call.usable, lane });
    }
  }
  return rows;
}
