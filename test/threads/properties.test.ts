import { AIMessage, ToolMessage } from "@langchain/core/messages";
import { Command, MemorySaver } from "@langchain/langgraph";
import { createGraph } from "deepseek-tool-loop";
import fc from "fast-check";
import { collect, serve, thread, toolOf } from "../helpers.js";
import { seeded } from "../seeded.js";

const question = fc.record({
  type: fc.constant("ask"),
  names: fc.array(fc.constantFrom("pay", "pay", "read"), { maxLength: 3 }),
});
const resume = fc.record({ type: fc.constant("resume"), mask: fc.constantFrom(0, 1, 2, 5, 7, 7, 7) });
const runAction = fc.oneof(
  { weight: 2, arbitrary: question },
  { weight: 3, arbitrary: resume },
  fc.record({ type: fc.constantFrom("repeat", "bare", "continue") }),
);
const action = fc.oneof(
  { weight: 5, arbitrary: runAction },
  {
    weight: 3,
    arbitrary: fc.record({ type: fc.constant("together"), actions: fc.tuple(runAction, runAction), lag: fc.nat(6) }),
  },
  fc.record({ type: fc.constant("abort"), action: runAction, lag: fc.nat(12) }),
  fc.record({ type: fc.constant("travel"), action: runAction, back: fc.nat(8) }),
  fc.record({ type: fc.constantFrom("answer", "edit"), node: fc.constantFrom("model", "approve", "tools") }),
);

/** Waits for turns of the event loop and not for time, so that a seed gives the same order again. */
const turns = async (count) => {
  while (count-- > 0) await new Promise(setImmediate);
};

/** Each read and write takes a turn, as on a database, so that two runs can cross anywhere. */
class SlowSaver extends MemorySaver {
  getTuple = (...given) => turns(1).then(() => super.getTuple(...given));
  put = (...given) => turns(1).then(() => super.put(...given));
  putWrites = (...given) => turns(1).then(() => super.putWrites(...given));
}

async function drive(actions) {
  let serial = 0;
  const { model, fake } = await serve(({ messages }) => {
    const { role, content } = messages.at(-1);
    const names = role === "user" ? content.split(" ").slice(1) : [];
    if (names.length === 0) return `answer ${++serial}`;
    return { calls: names.map((name) => ({ name, id: `call_${++serial}`, args: { n: serial } })) };
  });
  const keyOf = ({ id, args }) => `${id} ${args.n}`;
  const [started, approved] = [[], new Set()];
  const tools = [
    toolOf("pay", (_args, { toolCall }) => (started.push([keyOf(toolCall), approved.has(keyOf(toolCall))]), turns(2))),
    toolOf("read", () => "read", { readOnly: true }),
  ];
  const graph = createGraph({ model, tools, approve: "interrupt", checkpointer: new SlowSaver() });
  let answers = [];
  let lastVerdict = [];

  async function inputOf({ type, names, mask }, config) {
    if (type === "ask") return { messages: [`q${++serial}`, ...names].join(" ") };
    if (type === "continue") return null;
    if (type === "resume") {
      const shown = (await graph.getState(config)).tasks[0]?.interrupts[0]?.value.calls ?? [];
      const chosen = shown.filter((_call, index) => mask & (1 << index));
      for (const call of chosen) approved.add(keyOf(call));
      lastVerdict = chosen.map(({ id }) => id);
    }
    return new Command({ resume: type === "bare" || lastVerdict });
  }

  async function send(input, config = thread) {
    try {
      const last = (await graph.invoke(input, config))?.messages?.at(-1);
      if (last?.text.startsWith("answer")) answers.push(last.text);
    } catch (error) {
      if (!config.signal?.aborted)
        expect(`${error.code} ${error.message}`).toMatch(/^(thread_conflict|invalid_options The verdict)/);
    }
  }

  await send({ messages: "q0 pay pay" });
  for (const each of actions) {
    const { messages } = (await graph.getState(thread)).values;
    const [last, call] = [messages.at(-1), messages.at(-1).tool_calls?.[0]];
    if (each.type === "together") {
      const inputs = [await inputOf(each.actions[0], thread), await inputOf(each.actions[1], thread)];
      await Promise.all([send(inputs[0]), turns(each.lag ** 2).then(() => send(inputs[1]))]);
    } else if (each.type === "abort") {
      const [controller, input] = [new AbortController(), await inputOf(each.action, thread)];
      await Promise.all([
        send(input, { ...thread, signal: controller.signal }),
        turns(3 * each.lag).then(() => controller.abort()),
      ]);
    } else if (each.type === "travel") {
      const history = await collect(graph.getStateHistory(thread));
      const { config } = history[each.back % history.length];
      const input = await inputOf(each.action, config);
      // The user leaves the later turns on purpose.
      answers = [];
      await send(input, config);
      answers = [];
    } else if (each.type === "answer" && call) {
      await graph.updateState(
        thread,
        { messages: [new ToolMessage({ content: "by hand", tool_call_id: call.id })] },
        each.node,
      );
    } else if (each.type === "edit" && call) {
      const edited = last.tool_calls.with(0, { ...call, args: { n: ++serial } });
      const update = { messages: [new AIMessage({ id: last.id, tool_calls: edited })] };
      await graph.updateState(thread, update, each.node).catch((error) => expect(error.message).toMatch(/has started/));
    } else if (!each.node) {
      await send(await inputOf(each, thread));
    }
    const texts = (await graph.getState(thread)).values.messages.map(({ text }) => text);
    expect(texts).toEqual(expect.arrayContaining(answers));
  }

  const { messages } = await graph.invoke({ messages: "last" }, thread);
  expect(messages).toBeValidHistory();
  expect((await graph.getState(thread)).values.messages).toBeSameConversation(messages);
  expect(started.filter(([, wasApproved]) => !wasApproved)).toEqual([]);
  expect(new Set(started.map(([key]) => key)).size).toBe(started.length);
  await fake.close();
  return started.length;
}

test("whatever is done to a thread, no call starts twice or unapproved, no answer vanishes, and it opens", async () => {
  let payments = 0;
  await fc.assert(
    fc.asyncProperty(
      fc.array(action, { minLength: 2, maxLength: 7 }),
      async (actions) => void (payments += await drive(actions)),
    ),
    seeded(30),
  );
  expect(payments).toBeGreaterThan(15);
});
