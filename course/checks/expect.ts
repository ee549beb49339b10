// The part of Jest's `expect` that lesson 7's exercise needs. Jest itself runs neither in a browser nor in a cell.
import { messageMatchers, messageSerializer } from "deepseek-tool-loop/testing";
import { type Plugin, format } from "pretty-format";
import { Mistake, brief } from "./mistake.ts";

export class FailedExpectation extends Error {
  /** For a snapshot: the first line that is not as it was stored. */
  changedLine: { stored: string; now: string } | undefined;
}

function firstChange(before: string, after: string): FailedExpectation["changedLine"] {
  const [stored, now] = [before.split("\n"), after.split("\n")];
  const at = stored.findIndex((line, index) => line !== now[index]);
  return at < 0 ? undefined : { stored: stored[at]!.trim(), now: now[at]?.trim() ?? "" };
}

/** `snapshots` stands for the snapshot file: the first run fills it, and later runs are compared with it. */
export function createExpect(snapshots: string[]) {
  const plugins = [messageSerializer as Plugin];
  const print = (value: unknown) => format(value, { plugins, printBasicPrototype: false });
  let taken = 0;

  const MATCHERS: Record<string, (received: never, ...args: never[]) => boolean> = {
    toBe: Object.is,
    toEqual: (received, expected) => format(received) === format(expected),
    toContain: (received: string, part) => received.includes(part),
    toMatch: (received: string, pattern: string | RegExp) =>
      typeof pattern === "string" ? received.includes(pattern) : pattern.test(received),
    toHaveLength: (received: string, length) => received.length === length,
    toBeValidHistory: (received, options) => messageMatchers.toBeValidHistory(received, options).pass,
    toBeSameConversation: (received, other, options) =>
      messageMatchers.toBeSameConversation(received, other, options).pass,
    toMatchSnapshot: (received) => (snapshots[taken++] ??= print(received)) === print(received),
  };

  const matchersFor = (received: unknown, wanted: boolean): object =>
    new Proxy(
      {},
      {
        get(_, key) {
          const name = String(key);
          if (name === "not") return matchersFor(received, !wanted);
          if (!Object.hasOwn(MATCHERS, name)) {
            const known = Object.keys(MATCHERS).join(", ");
            throw new Mistake(
              `this exercise's expect has no ${name}. It has: ${known}.`,
              `这个练习的 expect 没有 ${name}，可用的有：${known}。`,
            );
          }
          return (...args: never[]) => {
            if (MATCHERS[name]!(received as never, ...args) === wanted) return;
            const failure = new FailedExpectation(`expect(${brief(received)}).${wanted ? "" : "not."}${name}`);
            if (name === "toMatchSnapshot") failure.changedLine = firstChange(snapshots[taken - 1]!, print(received));
            throw failure;
          };
        },
      },
    );
  const addSnapshotSerializer = (plugin: Plugin) => void plugins.unshift(plugin);
  return Object.assign((received: unknown) => matchersFor(received, true), { addSnapshotSerializer });
}
