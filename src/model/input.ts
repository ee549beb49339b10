import type { BaseLanguageModelInput } from "@langchain/core/language_models/base";
import { toMessage } from "../messages/build.js";
import { normalizeAll } from "../messages/normal.js";

/** LangChain's own coercion refuses `latest_reminder`, and fails on bad arguments. */
export const withMessages = (input: BaseLanguageModelInput) => (Array.isArray(input) ? input.map(toMessage) : input);

/** A cache knows a history by its text, in which every image is "[image]" and an invalid call is nothing. */
export function unseenByCache(input: BaseLanguageModelInput): unknown[] {
  const messages = typeof input === "string" ? [] : Array.isArray(input) ? input : input.toChatMessages();
  return normalizeAll(messages).flatMap(({ parts = [], calls, extras }) => [
    ...parts,
    ...calls.flatMap(({ args, error }) => (error ? args : [])),
    ...(extras ? [extras] : []),
  ]);
}
