const SPACE = /[ \t\r\n]*/y;
const LITERAL = /true|false|null|-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?/y;
// oxlint-disable-next-line no-control-regex -- JSON forbids these in a string
const STRING_PIECE = /[^"\\\0-\x1f]+|\\["\\/bfnrt]|\\u[\da-fA-F]{4}/y;

/** The index of the first character that is not JSON. Engines' own errors differ, and some give no place. */
export function findJsonFault(text: string): number {
  let at = 0;
  const match = (pattern: RegExp) => {
    pattern.lastIndex = at;
    return pattern.test(text) && ((at = pattern.lastIndex), true);
  };
  const take = (mark: string) => match(SPACE) && text[at] === mark && ++at > 0;
  const takeRestOfString = () => {
    while (match(STRING_PIECE));
    return text[at] === '"' && ++at > 0;
  };

  const closers: string[] = [];
  for (;;) {
    if (closers.at(-1) === "}" && !(take('"') && takeRestOfString() && take(":"))) return at;
    const closer = take("{") ? "}" : take("[") ? "]" : undefined;
    if (closer && !take(closer)) {
      closers.push(closer);
      continue;
    }
    if (!closer && !(take('"') ? takeRestOfString() : match(LITERAL))) return at;
    while (closers.length > 0 && take(closers.at(-1)!)) closers.pop();
    if (closers.length === 0) return (match(SPACE), at);
    if (!take(",")) return at;
  }
}
