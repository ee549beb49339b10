// The entry for setupFilesAfterEnv. It runs before every test file, so it loads as little as it can.
// Jest supplies @jest/globals itself.
import { expect } from "@jest/globals";
import type { LangChainMatchers } from "@langchain/core/testing";
import { deferredLangChainMatchers } from "./langchain-matchers.js";
import { type MessageMatchers, messageMatchers } from "./matchers.js";
import { messageSerializer } from "./serializer.js";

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
