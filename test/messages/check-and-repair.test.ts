import { checkMessages, repairMessages } from "deepseek-tool-loop";
import fc from "fast-check";
import { toMessage } from "../../src/messages/build.js";
import { unwrap } from "../../src/messages/shapes.js";
import { asks, result, user } from "../histories.js";
import { seeded } from "../seeded.js";

test.each([
  [[user(), asks("a", "b"), result("b"), result("a")], []],
  [[user(), { role: "assistant", content: "No tools here." }, user()], []],
  [[result("a"), user()], [[0, "orphan_result", "a"]]],
  [[user(), asks("a", "b"), result("a")], [[1, "missing_result", "b"]]],
  [[user(), asks("a"), user(), result("a")], [[1, "missing_result", "a"]]],
  [[user(), asks("a"), result("a"), result("a")], [[3, "duplicate_id", "a"]]],
  [[user(), asks("a"), result("a"), asks("a"), result("a")], [[3, "duplicate_id", "a"]]],
  [[user(), asks(""), result("")], [[1, "missing_id", ""]]],
  [[user(), { ...asks("a"), reasoning_content: null }, result("a")], [[1, "missing_reasoning"]]],
  [[user(), asks("a"), result("a", [])], [[2, "bad_content"]]],
  [[user(), asks("a"), result("a", { n: 3 })], [[2, "bad_content"]]],
  [
    [user(), { ...asks(), tool_calls: [{ id: "a", function: { name: null, arguments: "{}" } }] }, result("a")],
    [[1, "bad_content"]],
  ],
  [[user(), asks("a"), { ...result("a"), role: "Tool " }], [[2, "bad_role"]]],
  [[{ role: "human", content: "Hi" }], [[0, "bad_role"]]],
  [[{ role: "function", content: "3" }], [[0, "bad_role"]]],
  [[], [[0, "no_messages"]]],
])("checkMessages gives the index, the rule and the id: %#", (messages, expected) => {
  expect(
    checkMessages(messages).map(({ index, rule, id }) => (id === undefined ? [index, rule] : [index, rule, id])),
  ).toEqual(expected);
});

test("reasoning is not needed with thinking off", () => {
  expect(
    checkMessages([user(), { ...asks("a"), reasoning_content: undefined }, result("a")], { thinking: false }),
  ).toEqual([]);
});

test("what is no message gets its index", () => {
  expect(() => checkMessages([user(), 42])).toThrow("messages[1] is not a message");
});

test("repair moves a late result, closes an open call, renames a repeat, and keeps unknown fields", () => {
  const withExtras = (id) => ({ ...asks(id), prefix: true, tool_calls: [{ ...asks(id).tool_calls[0], index: 0 }] });
  const again = withExtras("a");
  const { messages, changes } = repairMessages([
    user(),
    asks("a", "b"),
    user("Wait."),
    result("a", 3),
    again,
    result("a", "4"),
  ]);
  expect(messages).toEqual([
    user(),
    asks("a", "b"),
    result("a"),
    { ...result("b", expect.stringMatching(/^Error: /)), name: "add" },
    user("Wait."),
    withExtras("call_renamed_3"),
    result("call_renamed_3", "4"),
  ]);
  expect(changes.map(({ rule }) => rule)).toEqual(["missing_result", "missing_result", "bad_content", "duplicate_id"]);
});

test("any history, in any shape, is repaired to a valid one that keeps its shape and all that was said", () => {
  const id = fc.constantFrom("a", "b", "c", "");
  const message = fc.oneof(
    fc.string().map(user),
    fc.array(id, { minLength: 1, maxLength: 3 }).map((ids) => asks(...ids)),
    id.map(result),
  );
  const shape = fc.constantFrom(
    (each) => each,
    toMessage,
    (each) => toMessage(each).toJSON(),
    (each) => toMessage(each).toDict(),
  );
  const spoken = (messages) =>
    messages.filter((each) => unwrap(each).role !== "tool").map((each) => toMessage(each).text);
  fc.assert(
    fc.property(fc.array(message, { maxLength: 8 }), shape, (wire, pack) => {
      const given = [...wire, user()].map((each) => pack(each));
      const before = JSON.stringify(given);
      const { messages, changes } = repairMessages(given);
      expect(messages).toBeValidHistory();
      expect([changes, JSON.stringify(given), spoken(messages)]).toEqual([checkMessages(given), before, spoken(given)]);
      expect(new Set(messages.map((each) => unwrap(each).shape)).size).toBe(1);
      expect(repairMessages(messages)).toEqual({ messages, changes: [] });
    }),
    seeded(300),
  );
});
