// A support chat for the rows on long conversations. Every turn is a question, a call, its result and an answer.
import { tool } from "@langchain/core/tools";
import { z } from "zod";

const WORDS = ["订单", "已经", "发货", " the", " order", " was", " shipped", "，", "预计", " on", " Monday", "。"];

/** Text of about `words` words, give or take a half, which differs for each seed. */
function prose(seed, words) {
  let state = seed * 7919 + words;
  const next = () => (state = (state * 48271) % 2147483647);
  const length = Math.round(words * (0.5 + (next() % 100) / 100));
  return Array.from({ length }, () => WORDS[next() % WORDS.length]).join("");
}

export const questionOf = (turn) => `${turn}: ${prose(turn, 30)}`;

/** For the fake server. The turn's number is in its question. */
export const script =
  (callsPerReply = 1) =>
  ({ messages }) => {
    const turn = Number.parseInt(messages.findLast(({ role }) => role === "user").content);
    if (messages.at(-1).role === "tool") return { reasoning: prose(turn, 50), text: prose(turn, 80) };
    const calls = Array.from({ length: callsPerReply }, (_, index) => ({
      id: `call_${turn}_${index}`,
      name: "order",
      args: { turn },
    }));
    return { reasoning: prose(turn, 60), calls };
  };

/** It is not marked as read-only, so each call is a step, with a record of its start. */
export const order = tool(({ turn }) => prose(turn, 120), {
  name: "order",
  description: "Looks an order up.",
  schema: z.object({ turn: z.int() }),
});
