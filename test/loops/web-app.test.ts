import { AIMessage } from "@langchain/core/messages";
import { ChatDeepSeek } from "@langchain/deepseek";
import { Command, END, MemorySaver, MessagesAnnotation, START, StateGraph } from "@langchain/langgraph";
import { add, createGraph, runManual } from "deepseek-tool-loop";
import { z } from "zod";
import { LOOPS, calls, play, serve, spyTool, toolOf } from "../helpers.js";

const contextSchema = z.object({ userId: z.string(), limit: z.number().default(100) });
const inGraph = ({ messages, ...options }, config) => createGraph(options).invoke({ messages }, config);

describe.each([...LOOPS, ["createGraph", inGraph]])("%s", (_, run) => {
  test("a system function is asked for each request, and prepare sees its text", async () => {
    const { model, fake } = await serve([calls(["add", { a: 1, b: 2 }]), "3"]);
    const seen = [];
    const system = async ({ context }) => `${context.userId}, request ${seen.length}`;
    const prepare = (messages, config) => (seen.push(config.system.text), messages);
    await run({ model, tools: [add], messages: "Go.", system, prepare }, { context: { userId: "u1" } });
    expect(fake.requests.map(({ messages }) => messages[0].content)).toEqual(["u1, request 0", "u1, request 1"]);
    expect(seen).toEqual(["u1, request 0", "u1, request 1"]);
    await expect(run({ model, tools: [], messages: "Go.", system: () => {} })).rejects.toMatchObject({
      code: "callback_failed",
    });
  });

  test("contextSchema fills in defaults, keeps other keys, and refuses a wrong context before any request", async () => {
    const { model, fake } = await serve([calls(["who"]), "Done."]);
    const options = { model, tools: [toolOf("who", (_args, { context }) => context)], messages: "Go.", contextSchema };
    for (const config of [undefined, { context: { userId: 7 } }]) {
      await expect(run(options, config)).rejects.toThrow(/contextSchema[^]*userId/);
    }
    expect(fake.requests).toEqual([]);
    const { messages } = await run(options, { context: { userId: "u1", other: true } });
    expect(JSON.parse(messages[2].text)).toEqual({ userId: "u1", other: true, limit: 100 });
  });

  test('with no checkpointer, "interrupt" from approve is refused by name, and nothing runs', async () => {
    const { spy, runs } = spyTool();
    const { model } = await serve([calls(["spy"])]);
    await expect(run({ model, tools: [spy], messages: "Go.", approve: () => "interrupt" })).rejects.toThrow(
      "createGraph, with a checkpointer",
    );
    expect(runs).toEqual([]);
  });
});

describe.each(LOOPS)("%s reports arguments as they arrive", (_, run) => {
  const args = { text: "word ".repeat(40) };
  const expectPieces = (events, name) => {
    const pieces = events.filter(({ type }) => type === "arguments");
    expect(pieces.length).toBeGreaterThan(1);
    expect(new Set(pieces.map((piece) => piece.name))).toEqual(new Set([name]));
    expect(JSON.parse(pieces.map(({ text }) => text).join(""))).toEqual(args);
  };

  test("under the tool's true name", async () => {
    const script = [({ tools }) => calls([tools[0].function.name, args]), "Done."];
    expectPieces((await play(run, true, script, { tools: [spyTool("笔记.save").spy] })).events, "笔记.save");
  });

  test("from another model", async () => {
    const { fake } = await serve([calls(["spy", args])]);
    const [events, model] = [[], new ChatDeepSeek(fake.settings)];
    const { spy } = spyTool("spy", { returnDirect: true });
    await run({ model, tools: [spy], messages: "Go.", onEvent: (event) => events.push(event) });
    expectPieces(events, "spy");
  });
});

test("the error for useChat's messages names toBaseMessages", async () => {
  const { error } = await play(runManual, false, [], {
    messages: [{ id: "1", role: "user", parts: [{ type: "text", text: "Hi" }] }],
  });
  expect(error.message).toContain("toBaseMessages");
});

describe.each([
  ["alone", false],
  ["as a subgraph", true],
])('approve returns "interrupt", %s', (_, isNested) => {
  const thread = { configurable: { thread_id: "1" }, durability: "sync" };

  async function paused(decide = ({ args }) => args.cents < 100 || "interrupt") {
    const { spy, runs } = spyTool("pay");
    const { model } = await serve([calls(["pay", { cents: 5 }, "small"], ["pay", { cents: 500 }, "large"]), "Done."]);
    const [asked, checkpointer] = [[], new MemorySaver()];
    const build = (approve) => {
      const options = { model, tools: [spy], approve };
      if (!isNested) return createGraph({ ...options, checkpointer });
      const parent = new StateGraph(MessagesAnnotation).addNode("agent", createGraph(options));
      return parent.addEdge(START, "agent").addEdge("agent", END).compile({ checkpointer });
    };
    const graph = build(decide === "interrupt" ? decide : (call) => (asked.push(call.id), decide(call)));
    const {
      __interrupt__: [{ value }],
    } = await graph.invoke({ messages: "Go." }, thread);
    const resume = (verdict, on = graph) => on.invoke(new Command({ resume: verdict }), thread);
    return { graph, build, value, resume, asked, paid: () => runs.map(({ cents }) => cents) };
  }

  test("only that call is shown, none runs before the verdict, and the function is asked once", async () => {
    const { value, resume, asked, paid } = await paused();
    const shown = [{ type: "tool_call", id: "large", name: "pay", args: { cents: 500 } }];
    expect([value, paid()]).toEqual([{ calls: shown, actionRequests: shown }, []]);
    await resume(["large"]);
    await resume(["large"]);
    expect([paid(), asked]).toEqual([
      [5, 500],
      ["small", "large"],
    ]);
  });

  test.each([
    [[], [5]],
    [{ refuse: ["large"], reason: "Too much." }, [5]],
    [{ approve: ["large"], refuse: ["small"] }, [500]],
  ])("the verdict %j pays %j", async (verdict, expected) => {
    const { resume, paid } = await paused();
    await resume(verdict);
    expect(paid()).toEqual(expected);
  });

  test.each([true, ["small"], ["other"]].map((verdict) => [verdict]))(
    "%j is no verdict, and the pause stays",
    async (verdict) => {
      const { resume, paid } = await paused();
      await expect(resume(verdict)).rejects.toMatchObject({ code: "invalid_options" });
      await resume(["large"]);
      expect(paid()).toEqual([5, 500]);
    },
  );

  test.each([
    [undefined, [5]],
    ["interrupt", []],
  ])("a refusal holds even if the rule has changed since the pause", async (decide, expected) => {
    const { resume, build, paid } = await paused(decide);
    await resume(
      [],
      build(() => true),
    );
    expect(paid()).toEqual(expected);
  });

  if (isNested) return;

  test.each(["updateState", "Command"])(
    "a call that is edited through %s is not run by the old verdict",
    async (way) => {
      const { graph, resume, paid } = await paused();
      const {
        id,
        tool_calls: [small, large],
      } = (await graph.getState(thread)).values.messages[1];
      const update = { messages: [new AIMessage({ id, tool_calls: [small, { ...large, args: { cents: 9000 } }] })] };
      if (way === "updateState") await graph.updateState(thread, update);
      else await graph.invoke(new Command({ resume: ["large"], update }), thread);
      for (let click = 0; click < 3; click++) await resume(["large"]).catch(() => {});
      expect(paid()).toEqual([]);
      const [edited] = (await graph.invoke(null, thread)).__interrupt__[0].value.calls;
      await resume([edited.id]);
      expect(paid()).toEqual([5, 9000]);
    },
  );
});
