import { type CheckOptions, checkMessages, describeProblem } from "../messages/check.js";
import { type FormatOptions, firstDifference } from "../messages/format.js";

export interface MessageMatchers<R = unknown> {
  /** DeepSeek would accept this history. */
  toBeValidHistory(options?: CheckOptions): R;
  /** Both histories say the same, apart from ids and metadata. */
  toBeSameConversation(expected: readonly unknown[], options?: FormatOptions): R;
}

// Throws, so that `.not` cannot pass on a value that is no history at all.
function asHistory(value: unknown): unknown[] {
  if (Array.isArray(value)) return value;
  throw new TypeError("Expected an array of messages. For a result or a graph's state, pass its .messages.");
}

const marked = (mark: string, text: string) => text.replace(/^/gm, `${mark} `);

export const messageMatchers = {
  toBeValidHistory(received: unknown, options?: CheckOptions) {
    const problems = checkMessages(asHistory(received), options);
    const message = () =>
      problems.length === 0
        ? "Expected a history that DeepSeek would refuse, but it is valid."
        : `DeepSeek would refuse this history:\n${problems.map(describeProblem).join("\n")}`;
    return { pass: problems.length === 0, message };
  },

  toBeSameConversation(received: unknown, expected: readonly unknown[], options?: FormatOptions) {
    const difference = firstDifference(asHistory(expected), asHistory(received), options);
    const message = () =>
      difference
        ? `The conversations first differ at messages[${difference.index}] (- expected, + received):\n${marked("-", difference.left)}\n${marked("+", difference.right)}`
        : "Expected the conversations to differ, but they are the same.";
    return { pass: !difference, message };
  },
};
