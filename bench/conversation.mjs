// A support chat for the rows on long conversations. Every turn is a question, a call, its result and an answer.
import { tool } from "@langchain/core/tools";
import { z } from "zod";

// A large vocabulary, so that a database compresses this about as well as real text.
const WORDS = Array.from({ length: 3000 }, (_, n) =>
  n % 2 ? ` ${(n * 7919).toString(36)}` : String.fromCharCode(0x4e00 + n, 0x5e00 + ((n * 7) % 3000)),
);

/** Text of about `words` words, give or take a half, which differs for each seed. */
function prose(seed, words) {
  let state = seed * 7919 + words;
  const next = () => (state = (state * 48271) % 2147483647);
  const length = Math.round(words * (0.5 + (next() % 100) / 100));
  return Array.from({ length }, () => WORDS[next() % WORDS.length]).join("");
}

export const questionOf = (turn, scale = 1) => `${turn}: ${prose(turn, 30 * scale)}`;

/** For the fake server. The turn's number is in its question. */
export const script =
  (callsPerReply = 1, scale = 1) =>
  ({ messages }) => {
    const turn = Number.parseInt(messages.findLast(({ role }) => role === "user").content);
    if (messages.at(-1).role === "tool") return { reasoning: prose(turn, 50 * scale), text: prose(turn, 60 * scale) };
    const calls = Array.from({ length: callsPerReply }, (_, index) => ({
      id: `call_${turn}_${index}`,
      name: "order",
      args: { turn },
    }));
    return { reasoning: prose(turn, 60 * scale), calls };
  };

/** It is not marked as read-only, so each call is claimed in the call log. */
export const orderOf = (scale) =>
  tool(({ turn }) => prose(turn, 100 * scale), {
    name: "order",
    description: "Looks an order up.",
    schema: z.object({ turn: z.int() }),
  });

export const order = orderOf(1);
