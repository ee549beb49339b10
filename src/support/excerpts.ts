import { excerpt } from "./json.js";

/** Excerpts of two texts that start near their first differing character, so that a long one shows its change. */
export function excerptsOfDifference(left: string, right: string): [string, string] {
  let same = 0;
  while (same < left.length && left[same] === right[same]) same++;
  const cut = (text: string) => (same > 200 ? `…${excerpt(text.slice(same - 60).toWellFormed())}` : excerpt(text));
  return [cut(left), cut(right)];
}
