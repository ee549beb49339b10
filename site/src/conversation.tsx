import type { MessageView } from "../../src/display/view.js";
import { type Row, toRows } from "./rows.ts";
import { useWords } from "./words.ts";

const COLOURS = 4;

interface Props {
  messages: MessageView[];
  /** Messages from this index on have just been added. */
  newFrom?: number;
  /** The message at which the two sides first differ. */
  differs?: number | undefined;
}

/** A message array. A line joins each call to the result that has its id. */
export function Conversation({ messages, newFrom = Infinity, differs }: Props) {
  const words = useWords();
  const rows = toRows(messages);
  const colour = (row: Row) => (row.lane === undefined ? "" : ` lane-${row.lane % COLOURS}`);
  return (
    <div class="conversation" role="list">
      {rows.map((row, at) => {
        const isFirst = rows[at - 1]?.message !== row.message;
        const marks = `${row.message.index >= newFrom ? " new" : ""}${row.message.index === differs ? " differs" : ""}`;
        return (
          <div
            key={at}
            role="listitem"
            class={`row ${row.kind}${isFirst ? " first" : ""}${row.failed ? " failed" : ""}${marks}${colour(row)}`}
            style={{ gridRow: at + 1 }}
          >
            <span class="role">{isFirst && `${row.message.index} ${row.message.role}`}</span>
            <span class="said">{row.text || words.empty}</span>
            {row.id !== undefined && (
              <span class="id">{`${row.kind === "call" ? "id" : "tool_call_id"}: ${row.id}`}</span>
            )}
          </div>
        );
      })}
      {rows.map(
        (row, at) =>
          row.callRow !== undefined && (
            <i
              key={`join ${at}`}
              class={`join${colour(row)}`}
              style={{ gridRow: `${row.callRow + 1} / ${at + 1}`, width: `${6 + 4 * (row.lane! % COLOURS)}px` }}
            />
          ),
      )}
    </div>
  );
}
