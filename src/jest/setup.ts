// The entry for setupFilesAfterEnv. Jest supplies @jest/globals itself.
import { expect } from "@jest/globals";
import { type LangChainMatchers, langchainMatchers } from "@langchain/core/testing";
import { type MessageMatchers, messageMatchers } from "./matchers.js";
import { messageSerializer } from "./serializer.js";

expect.addSnapshotSerializer(messageSerializer);
expect.extend({ ...langchainMatchers, ...messageMatchers });

declare module "expect" {
  interface Matchers<R extends void | Promise<void>, T = unknown> extends MessageMatchers<R>, LangChainMatchers<R> {}
}

declare global {
  namespace jest {
    interface Matchers<R, T = {}> extends MessageMatchers<R>, LangChainMatchers<R> {}
  }
}
