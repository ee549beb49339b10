import { requireKnown } from "../../errors.js";
import { type CheckOptions, checkMessages, describeProblem } from "../../messages/check.js";
import { type FormatOptions, asHistory, firstDifference, formatMessages } from "./format.js";
import { adviseMask } from "./mask.js";

export interface MessageMatchers<R = unknown> {
  /** DeepSeek would accept this history. */
  toBeValidHistory(options?: CheckOptions): R;
  /** Both histories say the same, apart from ids and metadata. */
  toBeSameConversation(expected: readonly unknown[], options?: FormatOptions): R;
}

const marked = (mark: string, text: string) => text.replace(/^/gm, `${mark} `);

export const messageMatchers = {
  toBeValidHistory(received: unknown, options: CheckOptions = {}) {
    requireKnown("toBeValidHistory", options, ["thinking", "tools", "images"]);
    const problems = checkMessages(asHistory(received), options);
    const message = () =>
      problems.length === 0
        ? "Expected a history that DeepSeek would refuse, but it is valid."
        : `DeepSeek would refuse this history:\n${problems.map(describeProblem).join("\n")}`;
    return { pass: problems.length === 0, message };
  },

  toBeSameConversation(received: unknown, expected: readonly unknown[], options: FormatOptions = {}) {
    const difference = firstDifference(expected, received, options);
    const message = () => {
      if (!difference) return "Expected the conversations to differ, but they are the same.";
      const advice = adviseMask(
        [formatMessages(expected, options), formatMessages(asHistory(received), options)],
        options.mask,
        (mask) => !firstDifference(expected, received, { ...options, mask }),
      );
      const heading = `The conversations first differ at messages[${difference.index}] (- expected, + received):`;
      return [heading, marked("-", difference.left), marked("+", difference.right), advice].join("\n").trimEnd();
    };
    return { pass: !difference, message };
  },
};
