import { expect } from "@jest/globals";
import type { LangChainMatchers } from "@langchain/core/testing";
import { createRequire } from "node:module";
import { type MessageMatchers, messageMatchers } from "./matchers.js";
import { messageSerializer } from "./serializer.js";

type Result = { pass: boolean; message(): string };
type Matcher = (this: { testPath?: string }, ...values: unknown[]) => Result | Promise<Result>;

/** A test fails when LangChain's list is another. */
const NAMES = `toBeHumanMessage toBeAIMessage toBeSystemMessage toBeToolMessage toHaveToolCalls toHaveToolCallCount
  toContainToolCall toHaveToolMessages toHaveBeenInterrupted toHaveStructuredResponse
  toHaveStreamText toHaveStreamReasoning toHaveStreamToolCalls toHaveStreamUsage toHaveStreamOutput`.split(/\s+/);

/** Jest gives a test its own `createRequire`. This finds the LangChain that this package uses. */
function loadMatchers(testPath: string): Record<string, Matcher> {
  const here = createRequire(testPath).resolve("deepseek-tool-loop/package.json");
  return createRequire(here)("@langchain/core/testing").langchainMatchers;
}

/** LangChain's own matchers. Each loads LangChain when it is first used, which most test files never do. */
export const deferredLangChainMatchers = Object.fromEntries(
  NAMES.map((name): [string, Matcher] => [
    name,
    function (...values) {
      return loadMatchers(this.testPath ?? `${process.cwd()}/`)[name]!.apply(this, values);
    },
  ]),
);

// The entry for setupFilesAfterEnv. It runs before every test file, so it loads as little as it can.
// Jest supplies @jest/globals itself.

expect.addSnapshotSerializer(messageSerializer);
expect.extend({ ...deferredLangChainMatchers, ...messageMatchers });

declare module "expect" {
  interface Matchers<R extends void | Promise<void>, T = unknown> extends MessageMatchers<R>, LangChainMatchers<R> {}
}

declare global {
  namespace jest {
    interface Matchers<R, T = {}> extends MessageMatchers<R>, LangChainMatchers<R> {}
  }
}
