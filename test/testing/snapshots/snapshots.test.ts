import { AIMessage, HumanMessage, ToolMessage } from "@langchain/core/messages";
import { langchainMatchers } from "@langchain/core/testing";
import { createMessageSerializer, formatMessages } from "deepseek-tool-loop/testing";
import fc from "fast-check";
import { deferredLangChainMatchers } from "../../../src/testing/snapshots/setup.js";
import { conversation } from "../../histories.js";
import { seeded } from "../../seeded.js";

// Users' snapshots hold this format. It must not change.
test("the format, nested in a graph's state", () => {
  const odd = [
    new HumanMessage({
      name: "the user",
      content: [
        { type: "text", text: "See" },
        { type: "image", url: "a.png" },
      ],
    }),
    new AIMessage({ content: "Hm.", invalid_tool_calls: [{ id: "z", name: "add", args: "{" }] }),
    new ToolMessage({ tool_call_id: "z", content: "Error: no", status: "error" }),
  ];
  expect({ messages: [...conversation(), ...odd], last: odd[2], none: [] }).toMatchInlineSnapshot(`
   {
     "last": Message {
       tool #1 (error): "Error: no"
     },
     "messages": Messages [
       user: "Go."
       assistant:
         call #2 multiply({"a": 3, "b": 2})
         call #3 add({"a": 11, "b": 4})
       tool #2 multiply: "6"
       tool #3 add: "15"
       assistant:
         "6"
         "15"
       user "the user":
         part {"text": "See", "type": "text"}
         part {"type": "image", "url": "a.png"}
       assistant: "Hm."
         call #1 add(unusable "{")
       tool #1 add (error): "Error: no"
     ],
     "none": [],
   }
  `);
});

test("reasoning and usage can be switched on", () => {
  const text = createMessageSerializer({ reasoning: true, usage: true }).serialize(
    conversation()[1],
    { indent: "  " },
    "",
  );
  expect(
    text
      .split("\n")
      .slice(1, -1)
      .map((line) => line.slice(2)),
  ).toEqual([
    "assistant:",
    '  reasoning: "Two calls."',
    '  call #1 multiply({"a": 3, "b": 2})',
    '  call #2 add({"a": 11, "b": 4})',
    "  usage: 9 in, 4 out",
  ]);
});

test("ids, key order, packing and a provider's content blocks make no difference", () => {
  const other = conversation(["toolu_1", "toolu_2"]);
  other[1].tool_calls[0].args = { b: 2, a: 3 };
  other[1].content = [
    { type: "thinking", thinking: "Hm." },
    { type: "tool_use", id: "toolu_1", name: "multiply", input: {} },
  ];
  other[4].content = [
    { type: "text", text: "6\n" },
    { type: "text", text: "15" },
  ];
  for (const packed of [other, JSON.parse(JSON.stringify(other)), other.map((each) => each.toDict())]) {
    expect(packed).toBeSameConversation(conversation());
  }
});

test("a swapped pairing shows, and the failure points at the message", () => {
  const swapped = conversation();
  [swapped[2].tool_call_id, swapped[3].tool_call_id] = ["b", "a"];
  expect(() => expect(swapped).toBeSameConversation(conversation())).toThrow(
    /messages\[2\].*\n- tool #1 multiply: "6"\n\+ tool #2 multiply: "6"/,
  );
});

test("toBeValidHistory points at the message, and neither matcher passes on a wrong value", () => {
  expect(() => expect(conversation().slice(2)).toBeValidHistory()).toThrow(/messages\[0\] \(orphan_result\).*"a"/);
  expect(() => expect(conversation()).toBeValidHistory({ think: false })).toThrow('no option "think"');
  expect(() => expect({ messages: [] }).not.toBeValidHistory()).toThrow("Pass its .messages");
  expect(() => expect(conversation()).not.toBeSameConversation(conversation())).toThrow("they are the same");
});

test("formatMessages refuses an object that is not an array, by name", () => {
  expect(() => formatMessages({ messages: [] })).toThrow(expect.objectContaining({ code: "invalid_history" }));
});

test("LangChain's own matchers are registered, all of them", () => {
  expect(Object.keys(deferredLangChainMatchers).toSorted()).toEqual(Object.keys(langchainMatchers).toSorted());
  expect(() => expect(conversation()[1]).not.toBeAIMessage()).toThrow("not AIMessage");
  expect(conversation()[1]).toHaveToolCalls([{ name: "multiply" }, { name: "add" }]);
});

test("conversations that differ never print alike, whatever their text holds", () => {
  const text = fc
    .array(fc.constantFrom("a", '"', "\n", "\\n", " ", ":", "(error)", "user", "#1", "\r"), { maxLength: 3 })
    .map((bits) => bits.join(""));
  const name = text.filter(Boolean);
  const message = fc.oneof(
    fc.record({ type: fc.constantFrom("human", "system"), content: text, name: text }),
    fc.record({
      type: fc.constant("ai"),
      content: text,
      tool_calls: fc.array(fc.record({ id: fc.constant("x"), name, args: fc.record({ a: text }) }), { maxLength: 2 }),
    }),
    fc.record({
      type: fc.constant("tool"),
      content: text,
      name,
      tool_call_id: fc.constant("x"),
      status: fc.constantFrom("success", "error"),
    }),
  );
  const printed = new Map();
  fc.assert(
    fc.property(fc.array(message, { maxLength: 2 }), (messages) => {
      const text = formatMessages(messages);
      expect(printed.get(text) ?? messages).toEqual(messages);
      printed.set(text, messages);
    }),
    seeded(3000),
  );
});
