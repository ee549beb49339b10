import { invalidOptions, requireKnown } from "../../errors.js";
import { type CheckOptions, checkMessages, describeProblem } from "../../messages/check.js";
import { isRecord } from "../../support/json.js";
import { type FormatOptions, Formatter, formatMessages } from "./format.js";
import { adviseMask } from "./mask-advice.js";

export interface MessageMatchers<R = unknown> {
  /** DeepSeek would accept this history. */
  toBeValidHistory(options?: CheckOptions): R;
  /** Both histories say the same, apart from ids and metadata. */
  toBeSameConversation(expected: readonly unknown[], options?: FormatOptions): R;
  /** The result of `compareLoops` has no difference, apart from those that it ignores. */
  toBehaveAlike(): R;
}

// @ts-ignore -- Where Vitest is not installed, this has no effect.
declare module "vitest" {
  // oxlint-disable-next-line typescript/no-explicit-any -- it must match Vitest's own declaration
  interface Assertion<T = any> extends MessageMatchers<void> {}
}

/** The first message at which two histories are not the same conversation. */
function firstDifference(expected: readonly unknown[], received: readonly unknown[], options: FormatOptions) {
  const [left, right] = [new Formatter(options).each(expected), new Formatter(options).each(received)];
  const index = (left.length > right.length ? left : right).findIndex((_, at) => left[at] !== right[at]);
  return index < 0 ? undefined : { index, left: left[index] ?? "(no message)", right: right[index] ?? "(no message)" };
}

/** The lines that differ, with up to three equal lines on either side. */
function lineDiff(leftText: string, rightText: string): string[] {
  const [left, right] = [leftText.split("\n"), rightText.split("\n")];
  const shorter = Math.min(left.length, right.length);
  let [start, end] = [0, 0];
  while (start < shorter && left[start] === right[start]) start++;
  while (start + end < shorter && left.at(-1 - end) === right.at(-1 - end)) end++;
  const marked = (mark: string, lines: string[]) => lines.map((line) => `${mark} ${line}`);
  return [
    ...marked(" ", left.slice(Math.max(0, start - 3), start)),
    ...marked("-", left.slice(start, left.length - end)),
    ...marked("+", right.slice(start, right.length - end)),
    ...marked(" ", left.slice(left.length - end).slice(0, 3)),
  ];
}

export const messageMatchers = {
  toBeValidHistory(received: readonly unknown[], options: CheckOptions = {}) {
    requireKnown("toBeValidHistory", options, ["thinking", "tools", "images"]);
    const problems = checkMessages(received, options);
    const message = () =>
      problems.length === 0
        ? "Expected a history that DeepSeek would refuse, but it is valid."
        : `DeepSeek would refuse this history:\n${problems.map(describeProblem).join("\n")}`;
    return { pass: problems.length === 0, message };
  },

  toBeSameConversation(received: readonly unknown[], expected: readonly unknown[], options: FormatOptions = {}) {
    const difference = firstDifference(expected, received, options);
    const message = () => {
      if (!difference) return "Expected the conversations to differ, but they are the same.";
      const advice = adviseMask(
        [formatMessages(expected, options), formatMessages(received, options)],
        options.mask,
        (mask) => !firstDifference(expected, received, { ...options, mask }),
      );
      const heading = `The conversations first differ at messages[${difference.index}] (- expected, + received):`;
      return [heading, ...lineDiff(difference.left, difference.right), advice].join("\n").trimEnd();
    };
    return { pass: !difference, message };
  },

  toBehaveAlike(received: unknown) {
    if (!isRecord(received) || !Array.isArray(received.differences)) {
      throw invalidOptions("toBehaveAlike takes the result of compareLoops: expect(await compareLoops(options)).");
    }
    const pass = received.difference === null;
    const text = (received as { toString(): string }).toString();
    return { pass, message: () => `Expected the loops ${pass ? "to differ" : "to behave alike"}.\n\n${text}` };
  },
};
