// DeepSeek's own markup for calls, old and new, and that of the open models on other servers.
const CALL_MARKUP = /<\/?\s?[｜|]{1,2}\s?(DSML\s?[｜|]|tool[▁_]calls?[▁_]begin)|<tool_call>\s*(\{|<function)/;
const INLINE_CODE = /(?<!`)(?:`[^`\n]+`|``[^`\n]+``|```[^`\n]+```)(?!`)/g;
const FENCE = /^[\s>]*(?:(?:[-*+]|\d+[.)]) +)?(`{3,}|~{3,})([^`]*)$/;

/** True when the text holds a call's markup. An answer may show that markup as code. */
export const hasLeakedCall = (text: string) =>
  CALL_MARKUP.test(text) && CALL_MARKUP.test(withoutCodeBlocks(text).replace(INLINE_CODE, ""));

/** A block that is never closed stays, since a leak can cut one short. */
function withoutCodeBlocks(text: string): string {
  const kept: string[] = [];
  let open: { fence: string; at: number } | undefined;
  for (const line of text.split("\n")) {
    const [, fence, rest] = FENCE.exec(line) ?? [];
    kept.push(line);
    if (!fence) continue;
    if (!open) open = { fence, at: kept.length - 1 };
    else if (fence.startsWith(open.fence) && rest!.trim() === "") [kept.length, open] = [open.at, undefined];
  }
  return kept.join("\n");
}
