// Each contender loads only what it needs, and gives a function that holds one conversation:
// it passes every streamed token to `hear`, and returns the answer.
import { request } from "node:http";
import { z } from "zod";

const QUESTION = "3乘2等于多少？11加4等于多少?";
const LIMIT = 10_000;
const pair = z.object({ a: z.int(), b: z.int() });

export const toolRuns = { count: 0 };
const TOOLS = [
  ["multiply", pair, ({ a, b }) => BigInt(a) * BigInt(b)],
  ["add", pair, ({ a, b }) => BigInt(a) + BigInt(b)],
  ["count", z.object({ text: z.string() }), ({ text }) => text.length],
].map(([name, schema, compute]) => ({
  name,
  description: `Does ${name}.`,
  schema,
  run: (args) => (toolRuns.count++, String(compute(args))),
}));

async function langChain(baseURL, safe) {
  const { tool } = await import("@langchain/core/tools");
  const Model = safe
    ? (await import("../dist/esm/index.js")).SafeChatDeepSeek
    : (await import("@langchain/deepseek")).ChatDeepSeek;
  const metadata = { annotations: { readOnlyHint: true } };
  return {
    model: new Model({
      model: "deepseek-flash",
      apiKey: "bench-key",
      maxRetries: 0,
      configuration: { baseURL },
    }),
    tools: TOOLS.map(({ run, ...fields }) => tool(run, { ...fields, metadata })),
  };
}

const hearChunk = (chunk, hear) =>
  chunk.type === "ai" && hear((chunk.additional_kwargs.reasoning_content ?? "") + chunk.content);

const ours = (name) => async (baseURL, stream) => {
  const { model, tools } = await langChain(baseURL, true);
  const run = (await import("../dist/esm/index.js"))[name];
  return async (hear) => {
    const onEvent = stream
      ? (event) => (event.type === "text" || event.type === "reasoning") && hear(event.text)
      : undefined;
    return (await run({ model, tools, messages: QUESTION, maxRounds: LIMIT, onEvent })).answer;
  };
};

const plainLoop = (safe) => async (baseURL, stream) => {
  const { model, tools } = await langChain(baseURL, safe);
  const bound = model.bindTools(tools);
  return async (hear) => {
    for (const messages = [["user", QUESTION]]; ;) {
      let reply = stream ? undefined : await bound.invoke(messages);
      for await (const chunk of stream ? await bound.stream(messages) : []) {
        hearChunk(chunk, hear);
        reply = reply?.concat(chunk) ?? chunk;
      }
      messages.push(reply);
      if (reply.tool_calls.length === 0) return reply.content;
      for (const call of reply.tool_calls)
        messages.push(await tools.find(({ name }) => name === call.name).invoke(call));
    }
  };
};

const driveGraph = (graph, stream) => async (hear) => {
  const input = { messages: [["user", QUESTION]] };
  let state = stream ? undefined : await graph.invoke(input, { recursionLimit: LIMIT });
  const options = { recursionLimit: LIMIT, streamMode: ["messages", "values"] };
  for await (const [mode, value] of stream ? await graph.stream(input, options) : []) {
    if (mode === "values") state = value;
    else hearChunk(value[0], hear);
  }
  return state.messages.at(-1).content;
};

const plainGraph = (safe) => async (baseURL, stream) => {
  const { model, tools } = await langChain(baseURL, safe);
  return driveGraph((await import("../dist/esm/tutorial/plain-graph.js")).plainGraph(model, tools), stream);
};

const agent =
  ({ safe, guarded }) =>
  async (baseURL, stream) => {
    const middleware = guarded ? [(await import("../dist/esm/agent.js")).guardMiddleware()] : [];
    return driveGraph(
      (await import("langchain")).createAgent({ ...(await langChain(baseURL, safe)), middleware }),
      stream,
    );
  };

async function vercel(baseURL, stream) {
  const { generateText, streamText, stepCountIs } = await import("ai");
  const model = (await import("@ai-sdk/deepseek")).createDeepSeek({ baseURL, apiKey: "bench-key" })("deepseek-flash");
  const tools = Object.fromEntries(
    TOOLS.map(({ name, description, schema, run }) => [name, { description, inputSchema: schema, execute: run }]),
  );
  const options = { model, tools, prompt: QUESTION, stopWhen: stepCountIs(LIMIT), maxRetries: 0 };
  return async (hear) => {
    if (!stream) return (await generateText(options)).text;
    const result = streamText(options);
    for await (const part of result.fullStream)
      if (part.type === "text-delta" || part.type === "reasoning-delta") hear(part.text);
    return (await result.steps).at(-1).text;
  };
}

const wireTools = (extra = () => ({})) =>
  TOOLS.map((each) => ({
    type: "function",
    function: {
      name: each.name,
      description: each.description,
      parameters: z.toJSONSchema(each.schema),
      ...extra(each),
    },
  }));
const hearDelta = (delta, hear) => hear((delta.reasoning_content ?? "") + (delta.content ?? ""));

async function runTools(baseURL, stream) {
  const client = new (await import("openai")).OpenAI({ baseURL, apiKey: "bench-key", maxRetries: 0 });
  const tools = wireTools(({ schema, run }) => ({ function: run, parse: (text) => schema.parse(JSON.parse(text)) }));
  return (hear) => {
    const body = { model: "deepseek-flash", messages: [{ role: "user", content: QUESTION }], tools, stream };
    const runner = client.chat.completions.runTools(body, { maxChatCompletions: LIMIT });
    if (stream) runner.on("chunk", (chunk) => hearDelta(chunk.choices[0].delta, hear));
    return runner.finalContent();
  };
}

/** The floor: node:http and JSON.parse, with no validation and no handling of faults. */
function bare(baseURL, stream) {
  const tools = wireTools();
  const ask = (messages, hear) =>
    new Promise((resolve, reject) => {
      const reply = { role: "assistant", content: "", reasoning_content: "" };
      let rest = "";
      const readEvents = () => {
        const events = rest.split("\n\n");
        rest = events.pop();
        for (const event of events.filter((each) => each !== "data: [DONE]")) {
          const { delta } = JSON.parse(event.slice(6)).choices[0];
          hearDelta(delta, hear);
          reply.content += delta.content ?? "";
          reply.reasoning_content += delta.reasoning_content ?? "";
          for (const call of delta.tool_calls ?? []) {
            if (call.id) (reply.tool_calls ??= []).push(call);
            else reply.tool_calls[call.index].function.arguments += call.function.arguments;
          }
        }
      };
      request(`${baseURL}/chat/completions`, { method: "POST" }, (response) => {
        response.setEncoding("utf8").on("data", (text) => ((rest += text), stream && readEvents()));
        response.on("end", () => resolve(stream ? reply : JSON.parse(rest).choices[0].message));
      })
        .on("error", reject)
        .end(JSON.stringify({ model: "deepseek-flash", messages, tools, stream }));
    });
  return async (hear) => {
    for (const messages = [{ role: "user", content: QUESTION }]; ;) {
      const reply = await ask(messages, hear);
      messages.push(reply);
      if (!reply.tool_calls) return reply.content;
      for (const { id, function: call } of reply.tool_calls) {
        const content = TOOLS.find(({ name }) => name === call.name).run(JSON.parse(call.arguments));
        messages.push({ role: "tool", tool_call_id: id, content });
      }
    }
  };
}

export const CONTENDERS = {
  runManual: ours("runManual"),
  runGraph: ours("runGraph"),
  stockLoop: plainLoop(false),
  stockGraph: plainGraph(false),
  createAgent: agent({}),
  vercel,
  runTools,
  bare,
  safeLoop: plainLoop(true),
  safeGraph: plainGraph(true),
  // As Next.js and tracers do.
  overFetch(...given) {
    const { fetch: native } = globalThis;
    globalThis.fetch = (...request) => native(...request);
    return ours("runManual")(...given);
  },
  safeAgent: agent({ safe: true }),
  guardedAgent: agent({ safe: true, guarded: true }),
};
