import { invalidOptions } from "../../errors.js";
import { lengthOfJsonValue } from "../../messages/arguments.js";
import type { Turn } from "../../messages/normal.js";
import { isRecord, kindOf, stableJson, tryParse } from "../../support/json.js";

/** Values that change from run to run: those under a JSON key, UUIDs, dates and times, or what a pattern matches. */
export type Mask = { key: string } | "uuid" | "time" | RegExp;

/** A value that a mask matched. A placeholder counts as one, so no text can pass for another's placeholder. */
export interface Masked {
  /** "key", "uuid", "time", or for the user's patterns in their order "pattern", "pattern2" and so on. */
  kind: string;
  value: string;
}

export type Replacer = (masked: Masked) => string;

const MINUTES = String.raw`(?:[01]\d|2[0-4]):[0-5]\d`;
const SECONDS = String.raw`:[0-6]\d(?:\.\d+)?`;
const ZONE = String.raw`(?:Z|[+-][01]\d(?::?[0-5]\d)?(?![\d:]))?`;
const ISO = String.raw`\d{4}-(?:0[1-9]|1[0-2])-(?:0[1-9]|[12]\d|3[01])(?:[T ]${MINUTES}(?:${SECONDS})?${ZONE})?`;

// What toLocaleString, toString and toUTCString write in English and Chinese.
const DAY = String.raw`(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]{0,6},? )?`;
const MONTH = "(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]{0,6}";
const LOCAL_DATE = String.raw`(?<!/)(?:\d\d?/\d\d?/\d{4}|\d{4}/\d\d?/\d\d?)(?!/)|\d{4}年\d\d?月\d\d?日(?: ?(?:星期|周).)?|${DAY}(?:${MONTH} \d\d?,?|\d\d? ${MONTH}) \d{4}`;
const PART_OF_DAY = "(?:[上中下]午|[凌清]晨|晚上)";
const AFTER_CLOCK = String.raw`(?:\s[APap][Mm]\b)?(?: (?:GMT|UTC)(?:[+-]\d+)?(?: \([^()\n]{1,40}\))?)?`;
// A recording may hold the placeholder of a clock beside a date that an older version did not mask.
const LOCAL_CLOCK = String.raw`${PART_OF_DAY}?(?:\d\d?:[0-5]\d(?:${SECONDS})?|<time \d+>)${AFTER_CLOCK}`;
// A time with no date needs its seconds: "09:00" is more often an opening hour than a clock's reading.
const CLOCK_ALONE = String.raw`(?<!\d:)${PART_OF_DAY}?(?:${MINUTES}|\d:[0-5]\d(?=${SECONDS}\s[APap][Mm])|(?<=${PART_OF_DAY})\d:[0-5]\d)${SECONDS}${ZONE}(?!:\d)(?:\s[APap][Mm]\b)?`;

const BUILT_IN = {
  // Or the start of one, where maxResultLength has cut a result.
  uuid: /[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}|(?<![\da-z])[\da-f]{1,8}(?:-[\da-f]{0,11}){0,4}(?=\n\[cut: )/gi,
  time: new RegExp(
    String.raw`(?<!\d)(?:${ISO}|(?:${LOCAL_DATE})(?:(?:,?\s| at |)${LOCAL_CLOCK})?|${CLOCK_ALONE})(?!\d)`,
    "g",
  ),
};

// In JSON text, the n of "\n" looks like the first letter of the word after it.
const ESCAPE = /\\(?:[nrtbf]|u[\da-fA-F]{4})/g;
/** A string's text, which a cut may have left open; or a number or a literal. */
const SIMPLE_VALUE = /(?<=")[^"\\\n]*(?:\\.[^"\\\n]*)*|[^\s,\]}]*/y;

/** A shorter value turns up by chance, so it is recognized again only as a whole word, and only in a reply. */
const DISTINCT_LENGTH = 6;

// A masked value that is not a string has to become one. This mark keeps the two apart, and lets a replay turn it back.
const TYPE_MARK = /^\((?:number|json)\) /;
const markOf = (value: unknown) =>
  typeof value === "string" ? "" : typeof value === "number" ? "(number) " : "(json) ";

type Found = Masked & { start: number };

/** Finds the values that a `mask` option names. Snapshots, matchers, recordings and comparisons all use it. */
export class Masks {
  private readonly patterns = new Map<string, RegExp>();
  private readonly keys = new Set<string>();
  /** Values to find wherever they stand, by length and then by text. */
  private readonly known = new Map<number, Map<string, string>>();

  constructor(readonly list: readonly Mask[] = []) {
    const expected =
      'mask must be an array of { key }, "uuid", "time" and regular expressions, such as [{ key: "createdAt" }, /ORD-\\d+/]';
    if (!Array.isArray(list as unknown)) throw invalidOptions(`${expected}.`);
    let own = 0;
    for (const mask of list) {
      if (mask === "uuid" || mask === "time") this.patterns.set(mask, BUILT_IN[mask]);
      else if (kindOf(mask) === "RegExp") {
        const flags = `${(mask as RegExp).flags.replace(/[gy]/g, "")}g`;
        this.patterns.set(own++ ? `pattern${own}` : "pattern", new RegExp(mask as RegExp, flags));
      } else if (isRecord(mask) && Object.keys(mask).join() === "key" && typeof mask.key === "string")
        this.keys.add(mask.key);
      else throw invalidOptions(`${expected}, not ${stableJson(mask)}.`);
    }
  }

  get kinds(): string[] {
    return [...this.patterns.keys(), ...(this.keys.size > 0 ? ["key"] : [])];
  }

  /** A key or a lookbehind finds a value in one place only, so its repeats have to be found by their text. */
  get dependsOnPlace(): boolean {
    return this.keys.size > 0 || this.patterns.has("pattern");
  }

  hasKey(key: string): boolean {
    return this.keys.has(key);
  }

  /** From now on, this value is found wherever it stands. */
  remember({ kind, value }: Masked, { inReply }: { inReply: boolean }): void {
    const isPattern = kind.startsWith("pattern");
    if (value.length >= DISTINCT_LENGTH ? !isPattern && kind !== "key" : !(isPattern && inReply && value)) return;
    this.known.set(value.length, (this.known.get(value.length) ?? new Map<string, string>()).set(value, kind));
  }

  /** These masks, and a memory of `values`. */
  knowing(values: Iterable<Masked>, place: { inReply: boolean }): Masks {
    if (!this.dependsOnPlace) return this;
    const masks = new Masks(this.list);
    for (const masked of values) masks.remember(masked, place);
    return masks;
  }

  /** Where two matches overlap, the earlier one wins, and then the longer one. */
  replace(text: string, replacer: Replacer): string {
    const found = [...this.findUnderKeys(text)];
    const views = text.includes("\\") ? [text, text.replace(ESCAPE, ({ length }) => "\n".repeat(length))] : [text];
    for (const view of views) {
      for (const each of this.findPatterns(view)) if (text.startsWith(each.value, each.start)) found.push(each);
      for (const each of this.findKnown(view)) found.push(each);
    }
    let [result, end] = ["", 0];
    for (const masked of found.toSorted((a, b) => a.start - b.start || b.value.length - a.value.length)) {
      if (masked.start < end) continue;
      result += text.slice(end, masked.start) + replacer(masked);
      end = masked.start + masked.value.length;
    }
    return result + text.slice(end);
  }

  private *findPatterns(text: string): Generator<Found> {
    const kinds = text.includes("<") ? this.kinds : [];
    const placeholders = kinds.map((kind) => [kind, new RegExp(`<${kind} \\d+>`, "g")] as const);
    for (const [kind, pattern] of [...placeholders, ...this.patterns]) {
      if (text.search(pattern) < 0) continue;
      for (const { 0: value, index: start } of text.matchAll(pattern)) if (value) yield { kind, value, start };
    }
  }

  private *findUnderKeys(text: string): Generator<Found> {
    for (const key of this.keys) {
      const quoted = JSON.stringify(key);
      for (let at = text.indexOf(quoted); at >= 0; at = text.indexOf(quoted, at + 1)) {
        const [gap] = /^\s*:\s*"?/.exec(text.slice(at + quoted.length)) ?? [];
        if (gap === undefined || text[at - 1] === "\\") continue;
        const start = (SIMPLE_VALUE.lastIndex = at + quoted.length + gap.length);
        const isNested = !gap.endsWith('"') && /[[{]/.test(text[start] ?? "");
        const length = isNested ? lengthOfJsonValue(text.slice(start)) : SIMPLE_VALUE.exec(text)![0].length;
        if (length !== undefined) yield { kind: "key", value: text.slice(start, start + length), start };
      }
    }
  }

  private *findKnown(text: string): Generator<Found> {
    for (const [length, kinds] of this.known) {
      for (let start = 0; start + length <= text.length; start++) {
        const value = text.slice(start, start + length);
        const kind = kinds.get(value);
        if (kind === undefined) continue;
        const [before, after] = [
          text.slice(Math.max(0, start - 2), start),
          text.slice(start + length, start + length + 2),
        ];
        const isInWord = /(\w|\d\.)$/.test(before) || /^(\w|\.\d)/.test(after);
        if (length >= DISTINCT_LENGTH || !isInWord) yield { kind, value, start };
      }
    }
  }

  /** Replaces in every string, number and key of a JSON value, in an order that does not depend on its keys' order. */
  replaceIn<T>(value: T, replacer: Replacer): T {
    return this.list.length === 0 ? value : (this.visit(value, replacer) as T);
  }

  private visit(value: unknown, replacer: Replacer, isUnderKey = false): unknown {
    if (isRecord(value) && typeof value.toJSON === "function") return this.visit(value.toJSON(), replacer, isUnderKey);
    if (typeof value === "string" || typeof value === "number" || (isUnderKey && value !== undefined)) {
      const written = typeof value === "string" ? value : stableJson(value);
      const mark = markOf(value) || (TYPE_MARK.exec(written)?.[0] ?? "");
      const given = typeof value === "string" ? value.slice(mark.length) : written;
      const text = isUnderKey ? replacer({ kind: "key", value: given }) : this.replace(given, replacer);
      if (text === given) return value;
      const restored = mark ? tryParse(text) : undefined;
      return restored === undefined ? mark + text : restored;
    }
    if (Array.isArray(value)) return value.map((item) => this.visit(item, replacer));
    if (!isRecord(value) || Symbol.iterator in value) return value;

    const entries = Object.entries(value).map((entry) => ({ entry, order: this.replace(entry[0], () => "") }));
    for (const { entry } of entries.toSorted((a, b) => Number(a.order > b.order) - Number(a.order < b.order))) {
      const [key, each] = entry;
      entry[0] = this.replace(key, replacer);
      entry[1] = this.visit(each, replacer, this.keys.has(key));
    }
    return Object.fromEntries(entries.map(({ entry }) => entry));
  }
}

/** Gives `<uuid 1>`, `<uuid 2>` and so on, in order of appearance. An equal value gets its placeholder again. */
export function numbering(): Replacer {
  const byKind = new Map<string, Map<string, string>>();
  return ({ kind, value }) => {
    const placeholders = byKind.get(kind) ?? new Map<string, string>();
    if (placeholders.size === 0) byKind.set(kind, placeholders);
    if (!placeholders.has(value)) placeholders.set(value, `<${kind} ${placeholders.size + 1}>`);
    return placeholders.get(value)!;
  };
}

/** The masked values of `value`, and `value` with each one's place numbered. */
export function takeOut(value: unknown, masks: Masks): { blanked: string; values: Masked[] } {
  const values: Masked[] = [];
  return { blanked: stableJson(masks.replaceIn(value, (masked) => `<${masked.kind} ${values.push(masked)}>`)), values };
}

export const isPlaceholder = ({ kind, value }: Masked) => value.startsWith(`<${kind} `);

/** Whether two readings of a clock are equal is chance, and a masked key may hold one. So are a UUID's first digits. */
export const isChance = ({ kind, value }: Masked) =>
  kind === "time" || kind === "key" || (kind === "uuid" && /^[\da-f]{1,7}$/i.test(value));

/** Hides the masked values of one conversation, wherever it repeats them. */
export class Hider {
  readonly masks: Masks;
  private readonly inReplies: Masks;
  private readonly numbered = numbering();

  /** `forComparison`: a UUID that a cut has left too short to tell gets no number either. */
  constructor(
    list: readonly Mask[] | undefined,
    private readonly forComparison = false,
  ) {
    [this.masks, this.inReplies] = [new Masks(list), new Masks(list)];
  }

  learnFrom(turns: readonly Turn[]): void {
    if (!this.masks.dependsOnPlace) return;
    const plain = new Masks(this.masks.list);
    const said = turns.map(({ text, parts, calls }) => [text, parts, calls.map(({ args }) => args)]);
    plain.replaceIn(said, (masked) => {
      // A pattern that matches the value by itself needs no memory.
      if (masked.kind !== "key" && plain.replace(masked.value, () => "") === "") return masked.value;
      this.masks.remember(masked, { inReply: false });
      this.inReplies.remember(masked, { inReply: true });
      return masked.value;
    });
  }

  masksPartOf(text: string): boolean {
    return this.inReplies.replace(text, () => "\0") !== text;
  }

  hide<T>(value: T, { inReply = false } = {}): T {
    return (inReply ? this.inReplies : this.masks).replaceIn(value, (masked) => {
      if (masked.kind === "key") return "<masked>";
      return masked.kind === "time" || (this.forComparison && isChance(masked))
        ? `<${masked.kind}>`
        : this.numbered(masked);
    });
  }
}
