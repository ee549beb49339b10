import { ToolLoopError } from "../../errors.js";
import { isRecord, kindOf, stableJson } from "../../support/json.js";

/** A kind of value that changes from run to run: UUIDs, ISO dates and times, or whatever a pattern matches. */
export type Mask = "uuid" | "time" | RegExp;

/** A value that a mask matched. A placeholder counts as one, so no text can pass for another's placeholder. */
export interface Masked {
  /** "uuid", "time", or for the user's patterns in their order "pattern", "pattern2" and so on. */
  kind: string;
  value: string;
}

export type Replacer = (masked: Masked) => string;

const MINUTES = String.raw`(?:[01]\d|2[0-4]):[0-5]\d`;
const SECONDS = String.raw`:[0-6]\d(?:\.\d+)?`;
const ZONE = String.raw`(?:Z|[+-][01]\d(?::?[0-5]\d)?(?![\d:]))?`;
const DATE = String.raw`\d{4}-(?:0[1-9]|1[0-2])-(?:0[1-9]|[12]\d|3[01])`;
const BUILT_IN = {
  // Or the start of one, where maxResultLength has cut a result.
  uuid: /[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}|(?<![\da-z])[\da-f]{1,8}(?:-[\da-f]{0,11}){0,4}(?=\n\[cut: )/gi,
  // A time with no date needs its seconds: "09:00" is more often an opening hour than a clock's reading.
  time: new RegExp(
    String.raw`(?<!\d)(?:${DATE}(?:[T ]${MINUTES}(?:${SECONDS})?${ZONE})?|(?<!\d:)${MINUTES}${SECONDS}${ZONE}(?!:\d))(?!\d)`,
    "g",
  ),
};

// In JSON text, the n of "\n" looks like the first letter of the word after it.
const ESCAPE = /\\(?:[nrtbf]|u[\da-fA-F]{4})/g;

/** A shorter value turns up by chance, so it is known again only as a whole word, and only in a reply. */
const DISTINCT_LENGTH = 6;

function* placesOf(value: string, text: string): Generator<number> {
  for (let at = text.indexOf(value); at >= 0; at = text.indexOf(value, at + value.length)) {
    const [before, after] = [text.slice(Math.max(0, at - 2), at), text.slice(at + value.length, at + value.length + 2)];
    if (value.length >= DISTINCT_LENGTH || !(/(\w|\d\.)$/.test(before) || /^(\w|\.\d)/.test(after))) yield at;
  }
}

// A masked number has to become text. This mark keeps it apart from a string, and lets replay turn it back.
const NUMBER = "(number) ";

// By its tag, since instanceof fails across Jest's sandbox.
const isRegExp = (value: unknown): value is RegExp => kindOf(value) === "RegExp";

/** Finds the values that a `mask` option names. Snapshots, matchers, recordings and comparisons all use it. */
export class Masks {
  private readonly patterns = new Map<string, RegExp>();

  constructor(
    readonly list: readonly Mask[] = [],
    private readonly literals: readonly Masked[] = [],
  ) {
    const expected = 'mask must be an array of "uuid", "time" and regular expressions, such as ["uuid", /ORD-\\d+/]';
    if (!Array.isArray(list as unknown)) throw new ToolLoopError("invalid_options", `${expected}.`);
    let own = 0;
    for (const mask of list) {
      if (mask === "uuid" || mask === "time") this.patterns.set(mask, BUILT_IN[mask]);
      else if (!isRegExp(mask)) throw new ToolLoopError("invalid_options", `${expected}, not ${String(mask)}.`);
      else
        this.patterns.set(own++ ? `pattern${own}` : "pattern", new RegExp(mask, mask.flags.replace(/[gy]/g, "") + "g"));
    }
  }

  get kinds(): string[] {
    return [...this.patterns.keys()];
  }

  /** These masks, which also find values that a pattern matched elsewhere: a lookbehind fits only one place. */
  knowing(values: Iterable<Masked>, { inReply }: { inReply: boolean }): Masks {
    if (!this.patterns.has("pattern")) return this;
    const isLiteral = ({ kind, value }: Masked) =>
      kind.startsWith("pattern") && (inReply || value.length >= DISTINCT_LENGTH);
    return new Masks(this.list, [...values].filter(isLiteral));
  }

  /** Where two matches overlap, the earlier one wins, and then the longer one. */
  replace(text: string, replacer: Replacer): string {
    const found: (Masked & { start: number })[] = [];
    const views = text.includes("\\") ? [text, text.replace(ESCAPE, ({ length }) => "\n".repeat(length))] : [text];
    for (const view of views) {
      for (const [kind, pattern] of this.patterns) {
        for (const each of view.includes(`<${kind} `) ? [new RegExp(`<${kind} \\d+>`, "g"), pattern] : [pattern]) {
          if (view.search(each) < 0) continue;
          for (const { 0: value, index: start } of view.matchAll(each)) {
            if (value && text.startsWith(value, start)) found.push({ kind, value, start });
          }
        }
      }
      for (const { kind, value } of this.literals) {
        if (view.includes(value)) for (const start of placesOf(value, view)) found.push({ kind, value, start });
      }
    }
    let [result, end] = ["", 0];
    for (const masked of found.toSorted((a, b) => a.start - b.start || b.value.length - a.value.length)) {
      if (masked.start < end) continue;
      result += text.slice(end, masked.start) + replacer(masked);
      end = masked.start + masked.value.length;
    }
    return result + text.slice(end);
  }

  /** Replaces in every string, number and key of a JSON value, in an order that does not depend on its keys' order. */
  replaceIn<T>(value: T, replacer: Replacer): T {
    return this.patterns.size === 0 ? value : (this.visit(value, replacer) as T);
  }

  private visit(value: unknown, replacer: Replacer): unknown {
    if (typeof value === "string") {
      const text = this.replace(value, replacer);
      const number = text !== value && text.startsWith(NUMBER) ? Number(text.slice(NUMBER.length)) : Number.NaN;
      return Number.isNaN(number) ? text : number;
    }
    if (typeof value === "number") {
      const text = this.replace(String(value), replacer);
      return Number.isNaN(Number(text)) && text !== "NaN" ? NUMBER + text : Number(text);
    }
    if (Array.isArray(value)) return value.map((item) => this.visit(item, replacer));
    if (!isRecord(value) || Symbol.iterator in value) return value;
    if (typeof value.toJSON === "function") return this.visit(value.toJSON(), replacer);

    const entries = Object.entries(value).map((entry) => ({ entry, order: this.replace(entry[0], () => "") }));
    for (const { entry } of entries.toSorted((a, b) => Number(a.order > b.order) - Number(a.order < b.order))) {
      entry[0] = this.replace(entry[0], replacer);
      entry[1] = this.visit(entry[1], replacer);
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

// Ids such as ORD-1234 and req_8fk2, and Unix times in seconds or milliseconds.
const PREFIXED_ID = /(?<![A-Za-z\d])([A-Za-z]{2,12}[-_])([A-Za-z\d]{3,64})(?![\w-])/g;
const UNIX_TIMES = [/\b1\d{12}\b/, /\b1\d{9}\b/];
const MOST_GUESSES = 8;

/** Patterns for the ids that only one of two texts holds. */
function guessPatterns(left: string, right: string): RegExp[] {
  const idsOf = (text: string) => new Map([...text.matchAll(PREFIXED_ID)].map((match) => [match[0], match]));
  const [ours, theirs] = [idsOf(left), idsOf(right)];
  const tails = new Map<string, string>();
  for (const [id, [, prefix, tail]] of [...ours, ...theirs]) {
    if (!ours.has(id) || !theirs.has(id)) tails.set(prefix!, (tails.get(prefix!) ?? "") + tail);
  }
  return [...tails]
    .filter(([, tail]) => /\d/.test(tail))
    .slice(0, MOST_GUESSES)
    .map(([prefix, tail]) => new RegExp(prefix + (/^\d+$/.test(tail) ? "\\d+" : "\\w+")));
}

/**
 * A line that names the `mask` with which two things would be the same, or "" if there is none.
 * `isSameWith` tries each idea, so the advice is known to work.
 */
export function adviseMask(
  texts: [string, string],
  given: readonly Mask[] = [],
  isSameWith: (mask: Mask[]) => boolean,
): string {
  const ideas: Mask[] = ["uuid", "time", ...guessPatterns(...texts), ...UNIX_TIMES];
  let needed = ideas.filter((idea) => !given.some((mask) => String(mask) === String(idea)));
  if (!isSameWith([...given, ...needed])) return "";
  for (const idea of needed.toReversed()) {
    const fewer = needed.filter((mask) => mask !== idea);
    if (isSameWith([...given, ...fewer])) needed = fewer;
  }
  const source = [...given, ...needed].map((mask) => (typeof mask === "string" ? `"${mask}"` : String(mask)));
  return `If these values change from run to run, pass mask: [${source.join(", ")}]. Nothing else differs.`;
}
