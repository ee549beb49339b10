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
