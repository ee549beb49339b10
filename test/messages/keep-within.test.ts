import { AIMessage, HumanMessage, SystemMessage, ToolMessage } from "@langchain/core/messages";
import { keepWithin } from "deepseek-tool-loop";
import fc from "fast-check";
import { normalize } from "../../src/messages/normal.js";
import { estimateTokens } from "../../src/messages/tokens.js";
import { LOOPS, calls, play, toolOf } from "../helpers.js";
import { seeded } from "../seeded.js";

const tokensOf = (messages) => messages.reduce((sum, message) => sum + estimateTokens(normalize(message)), 0);

function historyOf(turns) {
  let serial = 0;
  return turns.flatMap(({ size, rounds, note }) => [
    ...(note ? [new SystemMessage("A note.")] : []),
    new HumanMessage("问".repeat(size)),
    ...rounds.flatMap((count) => {
      const ids = Array.from({ length: count }, () => `c${serial++}`);
      const reply = new AIMessage({ tool_calls: ids.map((id) => ({ id, name: "get", args: {} })) });
      return [reply, ...ids.map((id) => new ToolMessage({ tool_call_id: id, content: "x".repeat(size) }))];
    }),
    new AIMessage("Done."),
  ]);
}

test("any history: it fits, is valid, and holds the system messages and the whole current turn; or the error is typed", () => {
  const turn = fc.record({
    size: fc.integer({ min: 1, max: 200 }),
    rounds: fc.array(fc.integer({ min: 1, max: 3 }), { maxLength: 2 }),
    note: fc.constantFrom(false, false, false, true),
  });
  fc.assert(
    fc.property(fc.array(turn, { minLength: 1, maxLength: 30 }), fc.integer({ min: 50, max: 3000 }), (turns, limit) => {
      const history = historyOf(turns).slice(0, -1);
      const question = history.findLastIndex(({ type }) => type === "human");
      const needed = history.filter(({ type }, index) => type === "system" || index >= question);
      if (tokensOf(needed) > limit) {
        return expect(() => keepWithin(limit)(history)).toThrow(expect.objectContaining({ code: "context_overflow" }));
      }
      const kept = keepWithin(limit)(history);
      expect(kept).toBeValidHistory();
      expect(tokensOf(kept)).toBeLessThanOrEqual(limit);
      expect(needed.filter((message) => !kept.includes(message))).toEqual([]);
      return expect(kept.length === history.length).toBe(tokensOf(history) <= limit);
    }),
    seeded(200),
  );
});

test("it trims rarely, and keeps the turn before the question", () => {
  const history = historyOf(Array(200).fill({ size: 100, rounds: [1] }));
  const sent = Array.from({ length: 200 }, (_, turn) => keepWithin(4000)(history.slice(0, 4 * turn + 1)));
  expect(new Set(sent.map(([first]) => first)).size).toBeLessThan(16);
  expect(Math.min(...sent.slice(1).map(({ length }) => length))).toBeGreaterThan(4);
});

test.each(LOOPS)(
  "in the %s loop it counts the system prompt, and a turn that is too long is a typed error",
  async (_, run) => {
    const options = {
      system: "规".repeat(300),
      prepare: keepWithin(400),
      tools: [toolOf("get", () => "x".repeat(2000))],
    };
    const messages = [...historyOf([{ size: 400, rounds: [] }]), "Now."];
    const { error, fake } = await play(run, false, [calls(["get"])], { ...options, messages });
    expect(fake.requests[0].messages.map(({ role }) => role)).toEqual(["system", "user"]);
    expect([error.code, error.messages.length]).toEqual(["context_overflow", 5]);
  },
);

const chat = (...sizes) => sizes.flatMap((size) => [new HumanMessage("x".repeat(size)), new AIMessage("Done.")]);

test("a question that was too long is left out, and the turns before it stay", () => {
  const [earlier, hi] = [chat(10), new HumanMessage("hi")];
  expect(keepWithin(1000)([...earlier, new HumanMessage("log ".repeat(9000)), hi])).toEqual([...earlier, hi]);
});

test('the turn that "yes" refers to is kept while it fits beside a large result', () => {
  const [reply, result] = historyOf([{ size: 60_000, rounds: [1] }]).slice(1);
  const history = [...chat(60_000, 20), new HumanMessage("yes"), reply, result];
  expect(keepWithin(32_000)(history)).toEqual(history.slice(2));
});

test("after any turns, failed ones too: a short question is sent, with the previous turn if it fits, and a cut leaves a quarter", () => {
  const turn = fc.record({
    size: fc.oneof(fc.nat(60), fc.nat(400), fc.nat(3000)),
    rounds: fc.array(fc.constant(1), { maxLength: 2 }),
    hasFailed: fc.boolean(),
  });
  fc.assert(
    fc.property(
      fc.array(turn, { minLength: 1, maxLength: 40 }),
      fc.integer({ min: 200, max: 2000 }),
      (given, limit) => {
        const turns = given.map((each) => historyOf([each]).slice(0, each.hasFailed ? -1 : undefined));
        const question = new HumanMessage("hi");
        const kept = keepWithin(limit)([...turns.flat(), question]);
        const fits = (messages) => tokensOf([...kept, ...messages]) <= limit;
        const dropped = turns.findLast((each) => !kept.includes(each[0]) && tokensOf(each) <= limit);
        expect([kept.at(-1), tokensOf(kept) <= limit]).toEqual([question, true]);
        expect(kept.includes(turns.at(-1)[0])).toBe(tokensOf([...turns.at(-1), question]) <= limit);
        expect(!dropped || !fits(dropped) || tokensOf(kept) >= limit / 4).toBe(true);
      },
    ),
    seeded(300),
  );
});
