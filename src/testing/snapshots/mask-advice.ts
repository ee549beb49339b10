// Suggests a mask when a test fails only because of ids or times.
import type { Mask } from "./mask.js";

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

/** The JSON keys that hold a date or a time which only one of two texts has. */
function keysOfChangedTimes(left: string, right: string): Mask[] {
  const timesOf = (text: string) => [...text.matchAll(/"(\w{1,64})\\?": ?\\?"\d{4}-\d\d-\d\d[^"\\]{0,30}/g)];
  const theirs = new Set(timesOf(right).map(([whole]) => whole));
  const changed = timesOf(left).filter(([whole]) => !theirs.has(whole));
  return [...new Set(changed.map(([, key]) => key!))].slice(0, MOST_GUESSES).map((key) => ({ key }));
}

const sourceOf = (mask: Mask) =>
  typeof mask === "string" ? `"${mask}"` : "key" in mask ? `{ key: ${JSON.stringify(mask.key)} }` : String(mask);

/**
 * A line that names the `mask` with which two things would be the same, or "" if there is none.
 * `isSameWith` tries each idea, so the advice is known to work.
 */
export function adviseMask(
  texts: [string, string],
  given: readonly Mask[] = [],
  isSameWith: (mask: Mask[]) => boolean,
): string {
  // The ideas are dropped from the last to the first, so a narrow mask is preferred to "time".
  const ideas: Mask[] = ["uuid", ...keysOfChangedTimes(...texts), "time", ...guessPatterns(...texts), ...UNIX_TIMES];
  let needed = ideas.filter((idea) => !given.some((mask) => sourceOf(mask) === sourceOf(idea)));
  if (!isSameWith([...given, ...needed])) return "";
  for (const idea of needed.toReversed()) {
    const fewer = needed.filter((mask) => mask !== idea);
    if (isSameWith([...given, ...fewer])) needed = fewer;
  }
  const source = [...given, ...needed].map(sourceOf);
  return `If these values change from run to run, pass mask: [${source.join(", ")}]. Nothing else differs.`;
}
