import { expect, test } from "@jest/globals";
import { SafeChatDeepSeek } from "deepseek-tool-loop";
import { formatMessages, startFakeDeepSeek } from "deepseek-tool-loop/testing";
import { createAssistant } from "./assistant.js";
import { tools } from "./tools.js";

test("a note is saved, and read in the next turn", async () => {
  const fake = await startFakeDeepSeek({
    script: [
      { calls: [{ name: "save_note", args: { text: "Buy tea" } }] },
      "I saved it.",
      { calls: [{ name: "read_notes", args: {} }] },
      "You wanted to buy tea.",
    ],
  });
  const ask = createAssistant(new SafeChatDeepSeek(fake.settings), tools);
  await ask("me", "Remember to buy tea.");
  await ask("me", "What did I want?");
  await fake.close();

  fake.assertDone();
  expect(formatMessages(fake.requests.at(-1)?.messages ?? [])).toMatchInlineSnapshot(`
"system: "You are a helpful assistant. Use tools for facts. Reply in the user's language."
user: "Remember to buy tea."
assistant:
  call #1 save_note({"text": "Buy tea"})
tool #1 save_note: "Saved."
assistant: "I saved it."
user: "What did I want?"
assistant:
  call #2 read_notes({})
tool #2 read_notes: "Buy tea""
`);
});

test("a turn that fails after a tool has run stays in the history", async () => {
  const fake = await startFakeDeepSeek({
    script: [
      { calls: [{ name: "save_note", args: { text: "Buy rice" } }] },
      { status: 402, error: "Insufficient Balance" },
      "Yes, I saved it.",
    ],
  });
  const ask = createAssistant(new SafeChatDeepSeek(fake.settings), tools);
  await expect(ask("you", "Remember to buy rice.")).rejects.toMatchObject({ code: "no_balance" });
  await ask("you", "Did you save it?");
  await fake.close();

  const roles = fake.requests.at(-1)?.messages.map(({ role }) => role);
  expect(roles).toEqual(["system", "user", "assistant", "tool", "user"]);
});
