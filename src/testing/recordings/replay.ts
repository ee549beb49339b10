import { type Fields, asArray, excerptsOfDifference, jsonDifferences, mapStrings } from "../../support/json.js";
import type { Source, Step } from "../fake-server/script.js";
import { adviseMask } from "../snapshots/mask-advice.js";
import { type Mask, Masks, takeOut } from "../snapshots/mask.js";
import type { Recording, StoredExchange } from "./exchange.js";
import {
  type Bindings,
  type Piece,
  PieceReader,
  describeMismatch,
  match,
  rebind,
  systemLength,
  withToolName,
} from "./matching.js";

/** The parts of a request that a replay can be told not to compare. */
export type Ignorable = "system" | "tools";

const HIDDEN_KEY = "[key]";

class Replay {
  readonly unused: StoredExchange[];
  private readonly reader: PieceReader;
  /** The text that the recorder replaced with "[key]", once a request has shown what stands in its place. */
  private key: string | undefined;

  constructor(
    private readonly file: string,
    private readonly recording: Recording,
    private readonly masks: Masks,
    private readonly ignored: readonly Ignorable[],
  ) {
    this.unused = [...recording.exchanges];
    this.reader = new PieceReader(masks);
  }

  answer(given: Fields): Step {
    const { unused, reader, masks, key } = this;
    const received = key ? mapStrings(given, (text) => text.replaceAll(key, HIDDEN_KEY)) : given;
    const now = this.compared(received, reader);
    const size = asArray(received.messages).length;
    // A system prompt may have been added or removed.
    const slack = this.ignored.includes("system") ? MOST_SYSTEM_MESSAGES : 0;
    const candidates = unused.filter((each) => Math.abs(each.size - size) <= slack);
    for (const exchange of candidates) {
      const recorded = exchange.request(received);
      const bindings = match(this.compared(recorded, reader), now);
      if (typeof bindings === "number") continue;
      if (slack > 0) this.bindSystemValues(recorded, received, bindings);
      unused.splice(unused.indexOf(exchange), 1);
      const reply = rebind(exchange.reply, masks, bindings);
      return key ? mapStrings(reply, (text) => text.replaceAll(HIDDEN_KEY, key)) : reply;
    }
    if (unused.length === 0) throw new Error(`The recording has no more replies. ${this.howToRecord()}`);
    const nearest = this.nearest(candidates.length > 0 ? candidates : unused.slice(0, 1), received);
    if (!key && (this.key = findKey(nearest.request, received))) return this.answer(given);
    throw new Error(this.explain(nearest, received));
  }

  private compared(request: Fields, reader: PieceReader): Piece[] {
    const messages = asArray(request.messages);
    return reader.request({
      ...request,
      ...(this.ignored.includes("tools") && { tools: undefined }),
      ...(this.ignored.includes("system") && { messages: messages.slice(systemLength(messages)) }),
    });
  }

  /** A reply may repeat a masked value of the ignored system prompt, such as today's date. */
  private bindSystemValues(recorded: Fields, received: Fields, bindings: Bindings): void {
    const [was, is] = [recorded, received].map(
      ({ messages }) => takeOut(asArray(messages).slice(0, systemLength(asArray(messages))), this.masks).values,
    );
    for (const { kind, value } of was!) {
      const index = is!.findIndex((each) => each.kind === kind);
      if (index >= 0) bindings.set(value, bindings.get(value) ?? is!.splice(index, 1)[0]!.value);
    }
  }

  private nearest(candidates: StoredExchange[], received: Fields) {
    const now = this.compared(received, this.reader);
    const tried = candidates.map((exchange) => {
      const request = exchange.request(received);
      const pieces = this.compared(request, this.reader);
      return { request, pieces, now, parting: match(pieces, now) as number };
    });
    return tried.reduce((best, next) => (next.parting > best.parting ? next : best));
  }

  private explain({ request, pieces, now, parting }: ReturnType<Replay["nearest"]>, received: Fields): string {
    const { masks } = this;
    const { path, left, right } = describeMismatch(pieces, now, parting, masks);
    const [recorded, arrived] = excerptsOfDifference(left, right);
    const index = asArray(received.messages).length - (now.length - 1) + parting - 1;
    const place = parting === 0 ? withToolName(path, request, received) : `messages[${index}]${path && `.${path}`}`;

    const isSameWith = (mask: Mask[]) => {
      const other = new PieceReader(new Masks(mask));
      return typeof match(this.compared(request, other), this.compared(received, other)) === "object";
    };
    const lacking = this.recording.masked.filter((kind) => !masks.kinds.includes(kind));
    const isSystem = [pieces, now].some(
      (side) => side[parting]?.meaning.role === "system" && index < MOST_SYSTEM_MESSAGES,
    );
    const part = parting === 0 && path.startsWith("tools") ? "tools" : isSystem ? "system" : undefined;
    const advice = [
      adviseMask([JSON.stringify(request), JSON.stringify(received)], masks.list, isSameWith) ||
        (lacking.length > 0 && `It was recorded with a mask for ${lacking.join(", ")}. Pass the same mask.`),
      part && !this.ignored.includes(part) && `To keep the recorded replies, pass ignore: ["${part}"].`,
      this.howToRecord(),
    ];
    const lines = [
      `The request differs from the recording at ${place}:`,
      `- recorded: ${recorded}`,
      `+ received: ${arrived}`,
    ];
    return [...lines, ...advice].filter(Boolean).join("\n");
  }

  private howToRecord(): string {
    return `To record again, delete ${this.file}, and run with the option recording and DEEPSEEK_API_KEY set.`;
  }
}

const MOST_SYSTEM_MESSAGES = 4;

/** A key such as "lm-studio" can also be a word of the conversation. This finds what stands where the file has "[key]". */
function findKey(recorded: Fields, received: Fields): string | undefined {
  for (const { left, right } of jsonDifferences(recorded, received)) {
    const pieces = left.split(HIDDEN_KEY);
    const length = (right.length - pieces.join("").length) / (pieces.length - 1);
    const key = right.slice(pieces[0]!.length, pieces[0]!.length + length);
    if (pieces.length > 1 && /^[!-~]{8,}$/.test(key) && pieces.join(key) === right) return key;
  }
  return undefined;
}

/** Answers a request only if all of it, apart from the ignored parts, matches an exchange that has not been used. */
export function replayFrom(
  file: string,
  recording: Recording,
  masks: Masks,
  ignored: readonly Ignorable[] = [],
): Source {
  const replay = new Replay(file, recording, masks, ignored);
  return { answer: (request) => replay.answer(request), unused: replay.unused };
}
