import { AIMessageChunk, coerceMessageLikeToMessage } from "@langchain/core/messages";
import { LangChainTracer } from "@langchain/core/tracers/tracer_langchain";
import { ChatDeepSeek } from "@langchain/deepseek";
import { z } from "zod";
import {
  MALFORMED_CHUNKS,
  asksForStructuredOutput,
  constructorFields,
  copyMessage,
  isTracer,
  setMessageId,
} from "../../src/upstream.js";

test("a message remembers the fields that its class does not know", () => {
  const message = coerceMessageLikeToMessage({ role: "assistant", content: "", reasoning_content: "Hm." });
  expect(constructorFields(message).reasoning_content).toBe("Hm.");
});

test("an id that is set later is saved, and a copy's id leaves the original alone", () => {
  const original = new AIMessageChunk("Hi");
  setMessageId(original, "a");
  const copy = copyMessage(original);
  setMessageId(copy, "b");
  expect([original, copy].map((each) => each.toJSON().kwargs.id)).toEqual(["a", "b"]);
});

test("chunks that join to no object get the error that we look for", () => {
  const chunk = new AIMessageChunk({ content: "", tool_call_chunks: [{ id: "a", name: "f", args: '"text"' }] });
  expect(chunk.invalid_tool_calls[0].error).toBe(MALFORMED_CHUNKS);
});

test("the tracer is known by its name", () => {
  expect(isTracer(new LangChainTracer({ client: {} }))).toBe(true);
});

test("withStructuredOutput marks its call options", () => {
  expect(
    asksForStructuredOutput(new ChatDeepSeek({ apiKey: "k" }).withStructuredOutput(z.object({})).first.config),
  ).toBe(true);
});
