// When two requests are the same, apart from how they are written and from masked values.
// Replay asks this of a recording, and a comparison asks it of two loops.
import type { RequestSettings } from "../../deepseek/api-types.js";
import { parseArguments } from "../../messages/arguments.js";
import { type Fields, asRecord, isRecord, isSameJson, jsonDifferences } from "../../support/json.js";
import type { Step } from "../fake-server/script.js";
import { Hider, type Masked, type Masks, type Replacer, isChance, isPlaceholder, takeOut } from "../snapshots/mask.js";

/** A request's settings, or one of its messages. */
export interface Piece {
  meaning: Fields;
  /** The same number for pieces that are the same once their masked values are left out. */
  shape: number;
  values: Masked[];
  masks: Masks;
  /** A later piece that fits this one once known values are found in both, and the values of both. */
  twin?: { piece: Piece; values: [Masked[], Masked[]] };
}

/** For each masked value of an earlier request, the value in its place now. */
export type Bindings = Map<string, string>;

/** Arguments as an object, unless parsing would change them. */
export const readArguments = (args: unknown) => (typeof args === "string" ? parseArguments(args).args : args);

/** A message without what clients write in different ways: empty fields, and the spacing of arguments. */
export function meaningOf(message: unknown): Fields {
  const fields = Object.entries(asRecord(message)).filter(([, value]) => value != null && value !== "");
  const meaning: Fields = Object.fromEntries(fields);
  // Ollama gets a copy of the reasoning under this name.
  if (meaning.reasoning === meaning.reasoning_content) delete meaning.reasoning;
  // OpenRouter's form of the same reasoning. Older recordings were made before it was sent back.
  delete meaning.reasoning_details;
  if (!Array.isArray(meaning.tool_calls)) return meaning;
  const calls = meaning.tool_calls.map(asRecord).map(({ index: _index, function: inner, ...call }) => ({
    ...call,
    ...(isRecord(inner) && { function: { ...inner, arguments: readArguments(inner.arguments) } }),
  }));
  return { ...meaning, tool_calls: calls[0] && calls };
}

/** A request without its messages, and without the fields that only say how the reply travels. */
export function settingsOf({ messages: _messages, stream: _stream, stream_options: _options, ...settings }: Fields) {
  return settings as Fields;
}

/** Reads requests into pieces. Every request repeats the history, so each message is read once. */
export class PieceReader {
  private readonly pieces = new Map<string, Piece>();
  /** What the last two requests held at each place. To compare with it is much quicker than to look it up. */
  private readonly recent: { value: unknown; piece: Piece }[][] = [];
  private readonly shapes = new Map<string, number>();

  constructor(
    readonly masks: Masks,
    /** Applied to both sides before they are compared. */
    private readonly simplify = (meaning: Fields) => meaning,
  ) {}

  /** The settings come first, and then the messages. */
  request(request: Fields): Piece[] {
    return [settingsOf(request), ...[request.messages ?? []].flat()].map((value, index) => {
      const recent = (this.recent[index] ??= []);
      const known = recent.find((each) => each.value === value) ?? recent.find((each) => isSameJson(each.value, value));
      if (known) return known.piece;
      const piece = this.piece(value);
      this.recent[index] = [{ value, piece }, ...recent.slice(0, 1)];
      return piece;
    });
  }

  piece(value: unknown): Piece {
    const json = JSON.stringify(value);
    const known = this.pieces.get(json);
    if (known) return known;
    const meaning = this.simplify(meaningOf(value));
    const { blanked, values } = takeOut(meaning, this.masks);
    if (!this.shapes.has(blanked)) this.shapes.set(blanked, this.shapes.size);
    const piece = { meaning, shape: this.shapes.get(blanked)!, values, masks: this.masks };
    this.pieces.set(json, piece);
    return piece;
  }
}

/** The masked values of both pieces at `index`, if nothing else differs there. */
function pairValues(earlier: readonly Piece[], now: readonly Piece[], index: number): [Masked[], Masked[]] | undefined {
  const [was, is] = [earlier[index], now[index]];
  if (!was || !is) return undefined;
  if (was.shape === is.shape) return [was.values, is.values];
  if (was.twin?.piece === is) return was.twin.values;
  const reread = (pieces: readonly Piece[]) => {
    const known = pieces.slice(0, index + 1).flatMap(({ values }) => values);
    const { meaning, masks } = pieces[index]!;
    return takeOut(meaning, masks.knowing(known, { inReply: meaning.role === "assistant" }));
  };
  const [left, right] = [reread(earlier), reread(now)];
  return left.blanked === right.blanked
    ? (was.twin = { piece: is, values: [left.values, right.values] }).values
    : undefined;
}

/** The bindings, if `now` says what `earlier` says. Else the index at which they part. */
export function match(earlier: readonly Piece[], now: readonly Piece[]): Bindings | number {
  const bindings: Bindings = new Map();
  // A recording may hold one value both as it is, in a reply, and as a placeholder.
  const [placeholders, plain]: [Bindings, Bindings] = [new Map(), new Map()];
  for (let index = 0; index < Math.max(earlier.length, now.length); index++) {
    const paired = pairValues(earlier, now, index);
    if (!paired) return index;
    for (const [at, was] of paired[0].entries()) {
      const is = paired[1][at]!;
      const { value } = is;
      const origins = isPlaceholder(was) ? placeholders : plain;
      const isConsistent =
        (bindings.get(was.value) ?? value) === value && (origins.get(value) ?? was.value) === was.value;
      if (!isConsistent && !isChance(is)) return index;
      bindings.set(was.value, value);
      origins.set(value, was.value);
    }
  }
  return bindings;
}

/** The place and both values, for requests that part at the piece `index`. */
export function describeMismatch(earlier: readonly Piece[], now: readonly Piece[], index: number, masks: Masks) {
  const meanings = [earlier[index]?.meaning, now[index]?.meaning] as const;
  const masked = [earlier, now].map((pieces) => {
    const hider = new Hider(masks.list, true);
    return pieces.slice(0, index + 1).map(({ meaning }) => hider.hide(meaning))[index];
  });
  return jsonDifferences(masked[0], masked[1]).next().value ?? jsonDifferences(...meanings).next().value!;
}

/** A path in a request's settings, with the name of the tool that it leads into. */
export function withToolName(path: string, ...sides: (RequestSettings | undefined)[]): string {
  const index = /^tools\[(\d+)\]/.exec(path)?.[1];
  const names = sides
    .map((side) => side?.tools?.[Number(index)])
    .flatMap((tool) => (tool ? (tool.function?.name ?? tool.type) : []));
  return names.length > 0
    ? `${path} (the tool ${[...new Set(names)].map((name) => JSON.stringify(name)).join(", or ")})`
    : path;
}

/** The reply with each masked value in what the model said replaced. */
export function replaceInReply<Reply extends Step>(reply: Reply, masks: Masks, replacer: Replacer): Reply {
  if (masks.list.length === 0) return reply;
  if (typeof reply === "string") return masks.replace(reply, replacer) as Reply;
  const { usage: _usage, status: _status, headers: _headers, body: _body, calls, ...said } = reply as Fields;
  const parsed = Array.isArray(calls) && calls.map((call: Fields) => ({ ...call, args: readArguments(call.args) }));
  return { ...(reply as object), ...masks.replaceIn({ ...said, ...(parsed && { calls: parsed }) }, replacer) } as Reply;
}

/** An earlier reply, with this run's values in place of the ones that it repeats. */
export function rebind<Reply extends Step>(reply: Reply, masks: Masks, bindings: Bindings): Reply {
  const bound = [...bindings.keys()].map((value) => ({
    kind: masks.kinds.includes("pattern") ? "pattern" : "key",
    value,
  }));
  return replaceInReply(reply, masks.knowing(bound, { inReply: true }), ({ value }) => bindings.get(value) ?? value);
}

/** How many system messages a request begins with. */
export function systemLength(messages: readonly unknown[]): number {
  const first = messages.findIndex((message) => asRecord(message).role !== "system");
  return first < 0 ? messages.length : first;
}
