import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Exchange, Frame } from "./frames.ts";
import { useStepperWords } from "./words.ts";

const ONE_LINE = 122;
/** Two lines stay in view above the new part. */
const CONTEXT_PX = 32;

interface Line {
  depth: number;
  text: string;
  isNew: boolean;
}

/** JSON with short values on one line. The lines of a value in `fresh` are new. */
function toLines(value: unknown, fresh: Set<unknown>, label = "", comma = ""): Line[] {
  const isNew = fresh.has(value);
  const entries = typeof value === "object" && value !== null ? Object.entries(value) : [];
  const flat = JSON.stringify(value, null, 1).replace(/\n */g, " ");
  const line = (text: string) => ({ depth: 0, text, isNew });
  const isShort = flat.length <= ONE_LINE && !entries.some(([, each]) => fresh.has(each));
  if (entries.length === 0 || isShort) return [line(label + flat + comma)];

  const inner = entries.flatMap(([name, each], index) =>
    toLines(
      each,
      fresh,
      Array.isArray(value) ? "" : `${JSON.stringify(name)}: `,
      index < entries.length - 1 ? "," : "",
    ),
  );
  return [
    line(label + flat[0]!),
    ...inner.map((each) => ({ ...each, depth: each.depth + 1, isNew: each.isNew || isNew })),
    line(flat.at(-1)! + comma),
  ];
}

function drawLine({ depth, text, isNew }: Line) {
  const Tag = isNew ? "mark" : "span";
  return (
    <Tag class="line" style={{ "--depth": depth }}>
      {text}
    </Tag>
  );
}

/** The latest request, or its reply once that has come. What the request before did not hold is marked. */
export function Http({
  exchanges,
  frame,
  isChosen,
}: {
  exchanges: Exchange[];
  frame: Frame | undefined;
  isChosen: boolean;
}) {
  const words = useStepperWords();
  const body = useRef<HTMLPreElement>(null);
  const [lookedBackAt, setLookedBackAt] = useState<Frame>();
  const { round = 0, kind } = frame ?? {};
  const exchange = exchanges[round - 1];
  const reply = kind === "request" ? undefined : (exchange?.reply as { choices?: { message: object }[] } | undefined);
  const showsReply = reply !== undefined && lookedBackAt !== frame;

  const sentBefore = exchanges[round - 2]?.request.messages.length ?? 0;
  const value = showsReply ? reply : exchange?.request;
  const fresh = showsReply
    ? reply.choices?.map(({ message }) => message)
    : exchange?.request.messages.slice(sentBefore);
  useLayoutEffect(() => {
    body.current!.scrollTop = (body.current!.querySelector("mark")?.offsetTop ?? 0) - CONTEXT_PX;
  }, [value, isChosen]);

  return (
    <div class="http">
      <div class="tabs">
        <button aria-pressed={!showsReply} disabled={!exchange} onClick={() => setLookedBackAt(frame)}>
          {words.request(round || 1)}
        </button>
        <button aria-pressed={showsReply} disabled={reply === undefined} onClick={() => setLookedBackAt(undefined)}>
          {words.reply}
        </button>
        <code>{exchange && (showsReply ? exchange.status : "POST /chat/completions")}</code>
        {exchange && <mark>{words.newPart}</mark>}
      </div>
      <pre ref={body} tabIndex={0}>
        {value === undefined ? (
          <span class="note">{words.nothingYet}</span>
        ) : (
          toLines(value, new Set<unknown>(fresh)).map(drawLine)
        )}
      </pre>
    </div>
  );
}
