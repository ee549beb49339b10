import { AIMessage, ToolMessage } from "@langchain/core/messages";
import { Annotation, END, START, StateGraph } from "@langchain/langgraph";
import { ToolNode, toolsCondition } from "@langchain/langgraph/prebuilt";

const failure = (call, reason) => new ToolMessage({ tool_call_id: call.id, content: `failed: ${reason}` });

async function runCall(tools, call) {
  try {
    return await tools.find(({ name }) => name === call.name).invoke(call);
  } catch (error) {
    return failure(call, error.message);
  }
}

async function inTurn(tools, calls, run = runCall) {
  const results = [];
  for (const call of calls) results.push(await run(tools, call));
  return results;
}

const serially = (run) => (tools, calls) => inTurn(tools, calls, run);

/** A right loop that shares no code and no words with ours. Each part can be replaced by a faulty one. */
const loopWith =
  ({
    rounds = 30,
    ask = (model, tools, messages) => model.bindTools(tools).invoke(messages),
    keep = (reply) => [reply],
    runCalls = serially(runCall),
    finish = (messages) => messages,
  } = {}) =>
  async (model, tools, messages) => {
    const given = messages.length;
    for (let round = 0; round < rounds; round++) {
      const reply = await ask(model, tools, messages);
      messages.push(...keep(reply));
      if (!reply.tool_calls.length && !reply.invalid_tool_calls.length) return finish(messages, given);
      messages.push(...reply.invalid_tool_calls.map((call) => failure(call, "bad JSON")));
      messages.push(...(await runCalls(tools, reply.tool_calls, messages)));
    }
    throw new Error("Too many rounds.");
  };

/** A loop that sends `say(error)` for a call that failed. */
export const loopThatSays = (say) =>
  loopWith({
    runCalls: serially(async (tools, call) => {
      try {
        return await tools.find(({ name }) => name === call.name).invoke(call);
      } catch (error) {
        return new ToolMessage(say(error), call.id);
      }
    }),
  });

export const rightLoop = loopWith();

/** The fault, the scenario that shows it, the verdict, what a user would have seen, and the loop. */
export const FAULTY = [
  [
    "pairs results with calls in the order in which they finish",
    "swapped-ids",
    "swapped_ids",
    "Harbin: 28 °C",
    loopWith({
      async runCalls(tools, calls) {
        const results = [];
        const note = ({ content }) =>
          results.push(new ToolMessage({ content, tool_call_id: calls[results.length].id }));
        await Promise.all(calls.map((call) => runCall(tools, call).then(note)));
        return results;
      },
    }),
  ],
  [
    "rebuilds the reply without its reasoning",
    "dropped-reasoning",
    "dropped_reasoning",
    "I no longer know",
    loopWith({ keep: ({ content, tool_calls }) => [new AIMessage({ content, tool_calls })] }),
  ],
  ["has no round limit", "never-stops", "no_round_limit", "still going", loopWith({ rounds: Infinity })],
  ["allows ten rounds", "long-task", "limit_too_low", "Too many rounds", loopWith({ rounds: 10 })],
  [
    "lets a tool's error through",
    "tool-throws",
    "tool_error",
    "The archive is closed",
    loopWith({ runCalls: serially((tools, call) => tools[0].invoke(call)) }),
  ],
  [
    "trusts the tool's name",
    "unknown-tool",
    "unknown_tool",
    "A crash",
    loopWith({ runCalls: serially((tools, call) => tools.find(({ name }) => name === call.name).invoke(call)) }),
  ],
  [
    "trusts the arguments",
    "wrong-type",
    "bad_arguments",
    "did not match",
    loopWith({ runCalls: serially((tools, call) => tools[0].invoke(call)) }),
  ],
  [
    "runs every call at once",
    "save-then-load",
    "calls_race",
    "The tool said: nothing",
    loopWith({ runCalls: (tools, calls) => Promise.all(calls.map((call) => runCall(tools, call))) }),
  ],
  [
    "runs only the first call",
    "article",
    "missing_result",
    "has no result",
    loopWith({ runCalls: (tools, calls) => inTurn(tools, calls.slice(0, 1)) }),
  ],
  [
    "runs its calls in forEach, and so awaits none",
    "article",
    "missing_result",
    "has no result",
    loopWith({
      runCalls: (tools, calls, messages) => (
        calls.forEach((call) => void runCall(tools, call).then((result) => messages.push(result))),
        []
      ),
    }),
  ],
  [
    "invokes a tool with the arguments alone, and appends the string",
    "chain",
    "missing_result",
    "has no result",
    loopWith({ runCalls: serially((tools, call) => tools.find(({ name }) => name === call.name).invoke(call.args)) }),
  ],
  [
    "uses the tool's name as the id",
    "chain",
    "wrong_id",
    "An error",
    loopWith({ runCalls: serially((tools, call) => runCall(tools, { ...call, id: call.name })) }),
  ],
  [
    "sends a whole ToolMessage as the text of another",
    "chain",
    "wrong_result",
    "I cannot answer",
    loopWith({
      runCalls: serially(
        async (tools, call) => new ToolMessage({ tool_call_id: call.id, content: String(await runCall(tools, call)) }),
      ),
    }),
  ],
  [
    "runs each call twice",
    "chain",
    "call_repeated",
    "ran twice",
    loopWith({ runCalls: serially((tools, call) => runCall(tools, call).then(() => runCall(tools, call))) }),
  ],
  ["never appends a reply", "article", "reply_not_kept", "An error", loopWith({ keep: () => [] })],
  [
    "leaves out the final answer",
    "second-turn",
    "answer_not_kept",
    "No answer",
    loopWith({ keep: (reply) => (reply.tool_calls.length > 0 ? [reply] : []) }),
  ],
  [
    "returns only the new messages",
    "second-turn",
    "history_lost",
    "was gone",
    loopWith({ finish: (messages, given) => messages.slice(given) }),
  ],
  [
    "does not bind the tools",
    "article",
    "tools_not_bound",
    "An error",
    loopWith({ ask: (model, _tools, messages) => model.invoke(messages) }),
  ],
  [
    "serves one round, as the article does",
    "chain",
    "stops_early",
    "No answer",
    async (model, tools, messages) => {
      const reply = await model.bindTools(tools).invoke(messages);
      messages.push(reply, ...(await inTurn(tools, reply.tool_calls)));
      return [...messages, await model.bindTools(tools).invoke(messages)];
    },
  ],
  [
    "swallows the model's error",
    "cut-reply",
    "failure_hidden",
    "No answer, and no error",
    (...args) => rightLoop(...args).catch(() => args[2]),
  ],
  [
    "returns the answer's text",
    "article",
    "not_messages",
    "not the array of messages",
    async (model, tools, messages) => (await rightLoop(model, tools, [...messages])).at(-1).text,
  ],
  [
    "stops when a reply has text",
    "text-and-call",
    "stops_at_text",
    "No answer",
    async (model, tools, messages) => {
      for (;;) {
        const reply = await model.bindTools(tools).invoke(messages);
        messages.push(reply);
        if (reply.content) return messages;
        messages.push(...(await inTurn(tools, reply.tool_calls)));
      }
    },
  ],
  [
    "returns a tool's result at its round limit",
    "never-stops",
    "limit_hidden",
    "No answer",
    (...args) => rightLoop(...args).catch(() => args[2]),
  ],
  [
    "returns the whole history to a reducer that appends",
    "article",
    "history_doubled",
    "The answer",
    (model, tools) =>
      new StateGraph(Annotation.Root({ messages: Annotation({ reducer: (all, added) => all.concat(added) }) }))
        .addNode("model", async ({ messages }) => ({
          messages: [...messages, await model.bindTools(tools).invoke(messages)],
        }))
        .addNode("tools", new ToolNode(tools))
        .addEdge(START, "model")
        .addConditionalEdges("model", toolsCondition, ["tools", END])
        .addEdge("tools", "model")
        .compile(),
  ],
  ["has a typing mistake", "article", "crashed", "is not a function", (model) => model.bindTool()],
];
