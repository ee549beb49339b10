import { distance } from "fastest-levenshtein";

const plain = (name: string) =>
  name
    .slice(0, 200)
    .toLowerCase()
    .replace(/[\s_-]/g, "");

/** The name among `names` that `given` is most likely a slip for, and whether it is close enough to be one. */
export function nearestName(given: string, names: readonly string[]): { name: string | undefined; isClose: boolean } {
  const typed = plain(given);
  let best = { name: undefined as string | undefined, edits: Infinity };
  for (const name of names) {
    const known = plain(name);
    // "systemPrompt" is nearer to "system" than its count of edits says.
    const holdsOther = typed !== known && (typed.includes(known) || known.includes(typed));
    const edits = Math.min(distance(typed, known), holdsOther ? 2.5 : Infinity);
    if (edits < best.edits) best = { name, edits };
  }
  return { name: best.name, isClose: best.edits <= Math.min(2, typed.length / 4) };
}
