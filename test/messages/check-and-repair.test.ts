import { checkMessages, repairMessages } from "deepseek-tool-loop";
import fc from "fast-check";
import { toMessage } from "../../src/messages/build.js";
import { normalizeAll } from "../../src/messages/normal.js";
import { unwrap } from "../../src/messages/shapes.js";
import { asks, result, user } from "../histories.js";
import { seeded } from "../seeded.js";

test.each([
  ["results in another order", [user(), asks("a", "b"), result("b"), result("a")], []],
  ["a history with no calls", [user(), { role: "assistant", content: "No tools here." }, user()], []],
  ["a result with no call", [result("a"), user()], [[0, "orphan_result", "a"]]],
  ["a call with no result", [user(), asks("a", "b"), result("a")], [[1, "missing_result", "b"]]],
  ["a late result", [user(), asks("a"), user(), result("a")], [[1, "missing_result", "a"]]],
  ["a second result", [user(), asks("a"), result("a"), result("a")], [[3, "duplicate_id", "a"]]],
  ["a repeated id", [user(), asks("a"), result("a"), asks("a"), result("a")], [[3, "duplicate_id", "a"]]],
  ["blank ids", [user(), asks(""), result("")], [[1, "missing_id", ""]]],
  ["null reasoning", [user(), { ...asks("a"), reasoning_content: null }, result("a")], [[1, "missing_reasoning"]]],
  ["an empty list of parts", [user(), asks("a"), result("a", [])], [[2, "bad_content"]]],
  ["an object as content", [user(), asks("a"), result("a", { n: 3 })], [[2, "bad_content"]]],
  [
    "a call with no name",
    [user(), { ...asks(), tool_calls: [{ id: "a", function: { name: null, arguments: "{}" } }] }, result("a")],
    [[1, "bad_content"]],
  ],
  ["a role with a capital and a space", [user(), asks("a"), { ...result("a"), role: "Tool " }], [[2, "bad_role"]]],
  ["LangChain's word for a role", [{ role: "human", content: "Hi" }], [[0, "bad_role"]]],
  ["the function role", [{ role: "function", content: "3" }], [[0, "bad_role"]]],
  [
    "a call with no type",
    [user(), { ...asks(), tool_calls: [{ ...asks("a").tool_calls[0], type: undefined }] }, result("a")],
    [[1, "bad_content"]],
  ],
  ["no messages", [], [[0, "no_messages"]]],
])("checkMessages on %s", (_, messages, expected) => {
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

const lone = (content, name) => ({ role: "tool", content, name });
const callTo = (name, id) => ({ id, type: "function", function: { name, arguments: "{}" } });

test("a lone result with no id goes to the one open call, and the guess is reported", () => {
  const { messages, changes } = repairMessages([user(), asks("a", "b"), result("a"), lone("7")]);
  expect(messages.at(-1)).toEqual(result("b", "7"));
  expect(changes).toMatchObject([{ index: 3, rule: "missing_id", mend: expect.stringContaining("guess") }]);
});

test("results with no id are told apart by name, and otherwise removed with their text reported", () => {
  const reply = { ...asks(), tool_calls: [callTo("add", "a"), callTo("pay", "b")] };
  const byName = repairMessages([user(), reply, lone("paid", "pay"), lone("3", "add")]).messages;
  expect(byName.slice(2).map((each) => each.tool_call_id + each.content)).toEqual(["bpaid", "a3"]);
  const { changes } = repairMessages([user(), reply, lone("paid"), lone("3")]);
  expect(changes.flatMap(({ removes }) => removes ?? [])).toEqual(["paid", "3"]);
});

test("a result that was cut from its call is not given to a later call with the same id", () => {
  const { messages, changes } = repairMessages([result("call_0", "old"), user(), asks("call_0")]);
  expect([messages[2].content, changes[0].removes]).toEqual([expect.stringMatching(/^Error/), "old"]);
});

test("a part that DeepSeek refuses is replaced by a note, and reported whole", () => {
  const audio = { type: "input_audio", input_audio: { data: "AQID", format: "wav" } };
  const { messages, changes } = repairMessages([user([{ type: "text", text: "Hear:" }, audio])]);
  expect(messages[0].content).toMatch(/^Hear:\n\[The "input_audio" part/);
  expect(JSON.parse(changes[0].removes)).toEqual([audio]);
});

test("a repair loses no text that it does not report, and gives each result to its own call", () => {
  const content = fc.constantFrom(
    (text) => text,
    (text) => [{ type: "text", text }],
    (text) => ({ note: text }),
    (text) => [
      { type: "thinking", thinking: text },
      { type: "text", text: `${text}!` },
    ],
    (text) => [{ type: "image_url", image_url: { url: text } }],
    (text) => [
      { type: "audio", data: text },
      { type: "text-plain", text: `${text}!` },
    ],
  );
  const call = fc.record({
    id: fc.constantFrom("a", "b", "c", "d", "", 7),
    name: fc.constantFrom("add", "pay"),
    fate: fc.constantFrom("kept", "kept", "no id", "lost", "late", "early", "twice"),
    isNamed: fc.boolean(),
    content,
  });
  const round = fc.record({
    role: fc.constantFrom("user", "system", "Human", "latest_reminder", "critic"),
    contents: fc.tuple(content, content),
    calls: fc.array(call, { maxLength: 3 }),
    isTrimmed: fc.boolean(),
    isReversed: fc.boolean(),
  });
  const shape = fc.constantFrom(
    (each) => each,
    toMessage,
    (each) => JSON.parse(JSON.stringify(toMessage(each))),
    (each) => JSON.parse(JSON.stringify(toMessage(each).toDict())),
  );

  // Each text is a mark of its own. A call's arguments and its result share a number.
  const build = ({ role, contents, calls, isTrimmed, isReversed }, r) => {
    const results = (...fates) =>
      calls.flatMap(({ id, name, fate, isNamed, content }, c) =>
        fates.includes(fate)
          ? {
              role: "tool",
              tool_call_id: fate === "no id" ? undefined : id,
              name: isNamed ? name : undefined,
              content: content(`<result ${r}.${c}>`),
            }
          : [],
      );
    const tool_calls = calls.map(({ id, name }, c) => ({
      id,
      type: "function",
      function: { name, arguments: `{"n":"<call ${r}.${c}>"}` },
    }));
    const direct = results("kept", "no id", "twice");
    return [
      ...(isTrimmed && r === 0
        ? []
        : [
            { role, content: contents[0](`<said ${r}>`) },
            ...results("early"),
            { role: "assistant", content: contents[1](`<reply ${r}>`), tool_calls },
          ]),
      ...(isReversed ? direct.toReversed() : direct),
      ...results("twice"),
      user(`<wait ${r}>`),
      ...results("late"),
    ];
  };
  const marks = (value) => JSON.stringify(value).match(/<\w+ [\d.]+>!?/g) ?? [];

  fc.assert(
    fc.property(fc.array(round, { minLength: 1, maxLength: 3 }), shape, (rounds, pack) => {
      const given = rounds.flatMap(build).map((each) => pack(each));
      const { messages, changes } = repairMessages(given);
      expect(checkMessages(messages)).toEqual([]);
      expect(marks([messages, changes.map(({ removes }) => removes)])).toEqual(expect.arrayContaining(marks(given)));

      const turns = normalizeAll(messages);
      const originals = normalizeAll(given);
      for (const turn of turns.filter(({ role }) => role === "tool")) {
        const own = marks(turn)[0]?.replace("result", "call").replace("!", "");
        const { args } = turns.flatMap(({ calls }) => calls).find(({ id }) => id === turn.callId);
        if (own === undefined || own === args.n) continue;
        // Where ids cannot tell, the report must call the match a guess.
        const asked = originals.findIndex(({ calls }) => marks(calls).includes(args.n));
        const { id } = originals[asked].calls.find((each) => each.args.n === args.n);
        const isGuess = changes.some((change) => change.id === id && change.mend.includes("guess"));
        expect({ own, isGuess }).toEqual({ own, isGuess: true });
      }
    }),
    seeded(400),
  );
});

test.each(["model", "bot", "Chatbot", "gpt"])("the role %s is repaired to assistant, with its calls", (role) => {
  const { messages } = repairMessages([user(), { ...asks("a"), role }, result("a")]);
  expect(messages).toEqual([user(), asks("a"), result("a")]);
});

test("the repair of a role that is not known is called a guess", () => {
  expect(repairMessages([{ role: "narrator", content: "Hi" }]).changes[0].mend).toContain("guess");
});
