import { HumanMessage, SystemMessage } from "@langchain/core/messages";
import { StructuredTool, tool } from "@langchain/core/tools";
import { ChatDeepSeek } from "@langchain/deepseek";
import { add, multiply, runGraph, runManual, show } from "deepseek-tool-loop";
import { compareLoops } from "deepseek-tool-loop/testing";
import { createAgent } from "langchain";
import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { inspect } from "node:util";
import { z } from "zod";
import { plainGraph } from "../../../src/tutorial/plain-graph.js";
import { plainLoop } from "../../../src/tutorial/plain-loop.js";
import { QUESTION, calls, serve, spyTool, toolOf } from "../../helpers.js";

const article = { tools: [multiply, add], messages: QUESTION };
const plain = { manual: plainLoop, graph: plainGraph };
const quotes = ({ messages }) => `Got ${messages.at(-1).content}`;

async function streaming(model, tools, given) {
  const messages = [...given];
  for (;;) {
    let reply;
    for await (const chunk of await model.bindTools(tools).stream(messages)) reply = reply?.concat(chunk) ?? chunk;
    messages.push(reply);
    if (reply.tool_calls.length === 0) return { messages };
    for (const call of reply.tool_calls) messages.push(await tools.find(({ name }) => name === call.name).invoke(call));
  }
}

async function withOwnClient(_model, tools, given, { model, configuration: { baseURL, fetch } }) {
  const messages = given.map(({ text }) => ({ role: "user", content: text }));
  const offered = tools.map(({ name }) => ({ type: "function", function: { name, parameters: { type: "object" } } }));
  for (;;) {
    const body = JSON.stringify({ model, tools: offered, messages });
    const { choices } = await (await fetch(`${baseURL}/chat/completions`, { method: "POST", body })).json();
    messages.push(choices[0].message);
    if (!choices[0].message.tool_calls) return messages;
    for (const { id, function: call } of choices[0].message.tool_calls) {
      const content = await tools.find(({ name }) => name === call.name).invoke(JSON.parse(call.arguments));
      messages.push({ role: "tool", tool_call_id: id, content });
    }
  }
}

describe("any two loops", () => {
  test.each([
    ["our two, by default", {}],
    ["a loop that appends to its input, and a StateGraph", plain],
    ["runManual and createAgent", { graph: (model, tools) => createAgent({ model, tools }) }],
    ["a loop that streams, and one that does not", { manual: streaming, graph: plainLoop }],
    ["a loop that returns nothing", { manual: (...args) => plainLoop(...args).then(() => {}) }],
  ])("%s agree on the article", async (_, loops) => {
    const { difference, manual, graph } = await compareLoops({ ...article, ...loops });
    expect(difference).toBeNull();
    expect([manual.ending.text, graph.requests.length]).toEqual(["3 × 2 = 6，11 + 4 = 15。", 2]);
  });

  test("the history that was given is not changed, and each loop starts from it", async () => {
    const messages = [new SystemMessage("Be brief."), new HumanMessage(QUESTION)];
    const before = JSON.stringify(messages);
    const edits = (model, tools, given) => ((given[0].content = "Be long."), plainLoop(model, tools, given));
    const { difference } = await compareLoops({ ...article, messages, manual: edits, graph: plainGraph });
    expect(difference).toEqual({
      in: "messages",
      index: 0,
      manual: 'system: "Be long."',
      graph: 'system: "Be brief."',
    });
    expect(JSON.stringify(messages)).toBe(before);
  });

  test("a loop with a client of its own differs in its requests", async () => {
    expect((await compareLoops({ ...article, manual: withOwnClient })).difference).toMatchObject({
      in: "requests",
      index: 0,
      manual: 'tools[0].function.parameters.$schema (the tool "multiply"): undefined',
    });
  });

  test("tool order and ending are compared too", async () => {
    const tools = [toolOf("slow", () => sleep(5, "a")), toolOf("quick", () => "b")];
    const script = [calls(["slow"], ["quick"]), "Done."];
    expect((await compareLoops({ ...plain, tools, script, messages: "Go." })).difference).toEqual({
      in: "tools",
      index: 1,
      manual: "quick({}), after the earlier calls",
      graph: "quick({}), while an earlier call is running",
    });
    const throwsLast = (...args) => plainLoop(...args).then(() => Promise.reject(new Error("Cannot save.")));
    expect((await compareLoops({ ...article, manual: throwsLast })).difference).toMatchObject({
      in: "ending",
      manual: "crash: Cannot save.",
    });
  });

  test("a script that counts says the same to both", async () => {
    let count = 0;
    expect((await compareLoops({ ...article, script: () => `Answer ${++count}` })).difference).toBeNull();
  });
});

describe("a loop that does not return is an ending", () => {
  const forever = async (step) => {
    for (;;) await step().catch(() => {});
  };
  test.each([
    ["never resolves", () => new Promise(() => {}), "stalled"],
    ["asks without end", (model, _, messages) => forever(() => model.invoke(messages)), "too_many_steps"],
    ["retries a history that is never sent", (model) => forever(() => model.invoke([])), "too_many_steps"],
    ["runs a tool without end", (_, [first]) => forever(() => first.invoke({ a: 1, b: 1 })), "too_many_steps"],
    [
      "fetches without end",
      (_m, _t, _s, { configuration: { baseURL, fetch } }) => forever(() => fetch(baseURL)),
      "too_many_steps",
    ],
  ])("one that %s", async (_, manual, code) => {
    const result = await compareLoops({ ...article, manual, timeout: 200, maxRequests: 3 });
    expect([result.manual.ending, result.graph.ending]).toMatchObject([
      { type: "never_ends", code },
      { type: "answer" },
    ]);
  });

  test.each([
    ["a tool", { tools: [toolOf("stuck", () => new Promise(() => {}))], script: [calls(["stuck"])] }],
    ["the model", { tools: [], script: [{ hang: true }] }],
  ])("one that waits for %s", async (awaited, options) => {
    const { manual, graph } = await compareLoops({ ...plain, ...options, messages: "Go.", timeout: 100 });
    expect([manual.ending.text, graph.ending.type]).toEqual([
      expect.stringContaining(`waited for ${awaited}`),
      "never_ends",
    ]);
  });

  test("a graph that throws still shows how far it got", async () => {
    const { graph } = await compareLoops({
      ...article,
      graph: plainGraph,
      script: [calls(["add", { a: 1, b: 1 }]), { status: 401, error: "No." }],
    });
    expect(graph).toMatchObject({ ending: { type: "error", code: "bad_key" }, messages: { length: 3 } });
  });
});

describe("a tool with effects runs once", () => {
  const pays = { messages: "Pay.", script: [calls(["pay", { to: "a" }]), calls(["pay", { to: "a" }]), "Paid."] };
  const changing = (change) => (model, tools, messages) =>
    plainLoop(
      model,
      tools.map((each) => Object.assign(Object.create(each), { invoke: (call) => change(each, call) })),
      messages,
    );

  test.each([
    ["our loops", {}],
    [
      "a second loop that changes the arguments",
      { graph: changing((each, call) => each.invoke({ ...call, args: {} })) },
    ],
    [
      "loops that run each call twice",
      {
        manual: changing((each, call) => each.invoke(call).then(() => each.invoke(call))),
        graph: changing((each, call) => each.invoke(call).then(() => each.invoke(call))),
      },
    ],
    ["a loop that passes no call id", { graph: withOwnClient }],
  ])("in %s", async (_, loops) => {
    const { runs, spy } = spyTool("pay");
    const { graph } = await compareLoops({ ...pays, ...loops, tools: [spy] });
    expect([runs.length, graph.ending.text]).toEqual([2, "Paid."]);
  });

  test("when it is a class with a private field, has an artifact, or throws", async () => {
    class Counter extends StructuredTool {
      name = "count";
      description = "Counts.";
      schema = z.object({});
      #count = 0;
      async _call() {
        return String(++this.#count);
      }
    }
    let runs = 0;
    const tools = [
      new Counter(),
      toolOf("pair", () => [`run ${++runs}`, { kept: true }], { responseFormat: "content_and_artifact" }),
      toolOf("fail", () => Promise.reject(new Error(`run ${++runs}`))),
      tool((text) => `${text} ${++runs}`, { name: "text", description: "Takes a string." }),
    ];
    const script = [calls(["count"], ["pair"], ["fail"], ["text", { input: "run" }]), "Done."];
    const { difference, graph } = await compareLoops({ tools, script, messages: "Go." });
    expect([difference, graph.messages[3].artifact]).toEqual([null, { kept: true }]);
    expect(graph.messages.slice(2, 6).map(({ text }) => text)).toEqual(["1", "run 1", "Error: run 2", "run 3"]);
  });

  test("and a read from before the effect is not made again after it", async () => {
    let balance = 10;
    const tools = [toolOf("balance", () => balance, { readOnly: true }), toolOf("pay", () => (balance -= 3))];
    const script = [calls(["balance"]), calls(["pay"]), calls(["balance"]), quotes];
    const { difference, graph } = await compareLoops({ tools, script, messages: "Pay." });
    expect([difference, graph.toolRuns.map(({ reused }) => reused)]).toEqual([null, [true, true, false]]);
  });
});

describe("a real model", () => {
  test("is paid once, with its own settings, and its retry is not waited for again", async () => {
    const { fake, model } = await serve([{ status: 429, error: "Busy" }, calls(["add", { a: 1, b: 2 }]), quotes], {
      temperature: 0.2,
    });
    const { difference, graph } = await compareLoops({ ...article, model, graph: streaming });
    expect([difference, graph.ending.text]).toEqual([null, "Got 3"]);
    expect(fake.requests.map(({ temperature }) => temperature)).toEqual([0.2, 0.2, 0.2]);
  });

  test("is not asked again when the second loop wants more", async () => {
    const { fake, model } = await serve(["One."]);
    const twice = (...args) => plainLoop(...args).then(() => plainLoop(...args));
    const { graph } = await compareLoops({ ...article, model, graph: twice });
    expect([fake.requests.length, graph.ending.text]).toEqual([1, expect.stringContaining("not asked again")]);
  });

  test("is refused when it is wrapped, since the wrapper would reach the server from both loops", async () => {
    const model = (await serve()).model.withRetry();
    await expect(compareLoops({ ...article, model })).rejects.toThrow("Bind or wrap it inside your loops");
  });

  test("may be the stock ChatDeepSeek", async () => {
    const { fake } = await serve(["Hello."]);
    const result = await compareLoops({ ...article, ...plain, model: new ChatDeepSeek(fake.settings) });
    expect([result.difference, result.graph.ending.text, fake.requests.length]).toEqual([null, "Hello.", 1]);
  });
});

test("a typed answer, a server tool and a second turn go through both of our loops", async () => {
  const typed = (run) => (model, tools, messages) =>
    run({ model, tools, messages, output: z.object({ n: z.number() }) });
  const { difference, graph } = await compareLoops({
    manual: typed(runManual),
    graph: typed(runGraph),
    tools: [add, { type: "deepseek_web_search" }],
    messages: "One?",
    followUps: ["Two?"],
    script: [calls(["final_answer", { n: 1 }]), calls(["final_answer", { n: 2 }])],
  });
  expect([difference, graph.ending.type, graph.requests.length]).toEqual([null, "answer", 2]);
  expect(graph.requests[1].tools).toContainEqual({ type: "deepseek_web_search" });
});

test("a mask hides ids and times, a reply repeats each loop's own, and the advice names the mask", async () => {
  const tools = [
    toolOf("open", () => `${randomUUID()} at ${new Date(Math.random() * 1e12).toISOString()}`, { readOnly: true }),
    toolOf("read", ({ id }) => id, { readOnly: true }),
  ];
  const script = [
    calls(["open"]),
    ({ messages }) => calls(["read", { id: messages.at(-1).content.slice(0, 36) }]),
    quotes,
  ];
  const compare = async (mask) => compareLoops({ tools, messages: "Go.", model: (await serve(script)).model, mask });
  const { difference, manual, graph } = await compare(["uuid", "time"]);
  expect([difference, graph.ending.text]).toEqual([null, `Got ${graph.messages[2].text.slice(0, 36)}`]);
  expect(manual.ending.text).not.toBe(graph.ending.text);
  expect((await compareLoops({ tools, script, messages: "Go." })).difference.advice).toContain(
    'mask: ["uuid", "time"]',
  );
});

test("the result shows in a terminal, a notebook and a page, and is plain data", async () => {
  const tools = [toolOf("fail", () => Promise.reject(new Error("<b>\x1b[2J")))];
  const result = await compareLoops({
    manual: plainLoop,
    graph: runManual,
    tools,
    messages: "Go.",
    script: [calls(["fail"]), "Sorry."],
  });
  expect(inspect(result)).toMatchInlineSnapshot(`
   "First difference: messages[2]
     manual: (no message)
     graph:  tool #1 fail (error): "Error: <b>\\u001b[2J"
   Next difference: messages[3]
     manual: (no message)
     graph:  assistant: "Sorry."
   Next difference: requests[1]
     manual: not sent
     graph:  sent
   Next difference: ending
     manual: crash: <b>\\u001b[2J
     graph:  answer: Sorry.

   manual (requests: 1, tool runs: 1, crash: <b>\\u001b[2J)
      0 user      Go.
      1 assistant #1 asks for fail()

   graph (requests: 2, tool runs: 1, answer: Sorry.)
      0 user      Go.
      1 assistant #1 asks for fail()
   ≠  2 tool      #1 fail() → Error: <b>\\u001b[2J
      3 assistant Sorry."
  `);
  for (const html of [result.toHtml(), show(result)[Symbol.for("Jupyter.display")]()["text/html"]]) {
    expect(html).toMatch(/First difference: messages\[2\][^]*&#60;b&#62;\\u001b/);
  }
  expect(Object.keys(result)).toEqual(["manual", "graph", "differences", "difference"]);
});

test.each([
  [{ scripts: [] }, 'no option "scripts"'],
  [{ manual: undefined }, "manual must be a function"],
  [{ graph: { invoke() {} } }, "must be built from the model and tools"],
  [{ tools: [{}] }, "tools must be"],
  [{ messages: " " }, "messages must be"],
  [{ mask: ["date"] }, 'not "date"'],
  [{ model: {} }, "model must be"],
  [{ model: {}, script: [] }, "either script or model"],
  [{ timeout: 0 }, "timeout must be"],
])("the option %j is refused", async (options, words) => {
  await expect(compareLoops({ ...article, ...options })).rejects.toThrow(words);
});

describe("a broken setup never passes as the same", () => {
  test("a function that makes the tools is awaited", async () => {
    const { difference, graph } = await compareLoops({ ...article, tools: async () => [multiply, add] });
    expect([difference, graph.toolRuns.length]).toEqual([null, 2]);
  });

  test.each([
    ["a short script", { script: [calls(["add", { a: 1, b: 2 }])] }, "no more steps"],
    ["a script that throws", { script: () => Promise.reject(new Error("oops")) }, "oops"],
    ["a mistyped step", { script: [{ txt: "Hi" }] }, 'no field "txt"'],
    ["a function that gives no list", { tools: () => add }, "tools must be an array"],
    ["a question that the practice model refuses", { messages: "Book a room." }, /Nothing was compared.*arithmetic/],
    ["two tools of one name", { tools: [add, add] }, "Nothing was compared"],
  ])("%s is refused", (_, options, words) => expect(compareLoops({ ...article, ...options })).rejects.toThrow(words));

  test("a real model that refuses the key", async () => {
    const { model } = await serve([{ status: 401, error: "No." }]);
    await expect(compareLoops({ ...article, model })).rejects.toMatchObject({ code: "bad_key" });
  });

  test("no options", () => expect(compareLoops()).rejects.toMatchObject({ code: "invalid_options" }));
});

test.each([
  ["runManual", runManual],
  ["runGraph", runGraph],
])("%s is known from another copy, and a user's loop of that name is not taken for it", async (name, ours) => {
  const copy = Object.defineProperties((options) => ours(options), Object.getOwnPropertyDescriptors(ours));
  const own = { [name]: (model, tools) => createAgent({ model, tools }) }[name];
  const { difference, graph } = await compareLoops({ ...article, manual: own, graph: copy });
  expect([difference, graph.ending.type]).toEqual([null, "answer"]);
});
