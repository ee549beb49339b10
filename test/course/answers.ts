// Answers to each exercise. Most are the solution with a change, as a learner might have written it.
// A wrong one comes with what the check must say about it.

const LOOP_HEAD = "(llm, tools, messages)";

export const ANSWERS = {
  subtract: {
    right: `const subtract = tool(async ({ 被减数, 减数 }) => 被减数 - 减数, {
      name: "subtract",
      description: "两数相减",
      schema: z.object({ 被减数: z.number().describe("较大的数"), 减数: z.number().describe("要减去的数") }),
    });`,
    wrong: {
      "the arguments the other way round": [["from - take", "take - from"], /second argument from the first/],
      "a constant": [["String(from - take)", '"7"'], /gave "7", not -7/],
      "two parameters": [["({ from, take })", "(from, take)"], /gave "NaN".*one object/],
      "no description": [[/description: .*/, ""], /needs a description/],
      "an argument with no description": [[/\.describe\(.*away"\)/, ""], /take has no description/],
      "strings for numbers": [[/z\.int/g, "z.string"], /must be a number/],
      "another name": [['"subtract"', '"minus"'], /named "minus"/],
      "a bare function": ["const subtract = (a, b) => a - b;", /not a tool/],
    },
  },

  runCall: {
    right: `function runCall(tools, call) {
      const byName = new Map(tools.map((each) => [each.name, each]));
      if (byName.has(call.name)) return byName.get(call.name).invoke(call);
      throw new RangeError("没有工具 " + call.name);
    }`,
    wrong: {
      "only the arguments": [["invoke(call)", "invoke(call.args)"], /bare value 6/],
      "a lower-cased name": [["call.name)", "call.name.toLowerCase())"], /getTime.*capitals/],
      "always the first tool": [[/tools\.find.*/, "tools[0];"], /add\(11, 4\) gave "44"/],
      "no error for an unknown name": [[/if \(!selected\).*/, ""], /"divide"/],
      "two runs": [["return selected", "await selected.invoke(call); return selected"], /ran 2 times/],
    },
  },

  answerCalls: {
    right: `async function answerCalls({ tool_calls: calls }, compute) {
      const finished = [];
      await Promise.all(calls.map(async ({ id, name, args }) => finished.push(new ToolMessage(\`\${await compute(name, args)}\`, id))));
      return finished;
    }`,
    wrong: {
      "swapped ids": [
        ["call.id!", "reply.tool_calls.at(-1 - answers.length).id"],
        /ids are swapped: 15 .* add\(11, 4\)/,
      ],
      "ids in the order of finishing": [
        `async function answerCalls({ tool_calls: calls }, compute) {
          const values = [];
          await Promise.all(calls.map(async ({ name, args }) => values.push(await compute(name, args))));
          return values.map((value, index) => new ToolMessage(String(value), calls[index].id));
        }`,
        /swapped/,
      ],
      "ids by the tool's name": [
        ["call.id!", "reply.tool_calls.find(({ name }) => name === call.name).id"],
        /used twice/,
      ],
      "made-up ids": [["call.id!", '"call_" + answers.length'], /no call has the id "call_0"/],
      "no await": [["await compute", "compute"], /Await compute/],
      "only the first call": [["?? []", "?.slice(0, 1)"], /2 calls, and you return 1/],
    },
  },

  loop: {
    right: `async function loop${LOOP_HEAD} {
      const reply = await llm.bindTools(tools).invoke(messages);
      const results = await Promise.all(reply.tool_calls.map((call) => tools.find(({ name }) => name === call.name).invoke(call)));
      const longer = [...messages, reply, ...results];
      return results.length > 0 ? loop(llm, tools, longer) : longer;
    }`,
    wrong: {
      "one round": [["for (;;)", "for (let i = 0; i < 2; i++)"], /return the array of messages, not undefined/],
      "the reply left out": [["messages.push(reply);", ""], /Append the model's reply/],
      "the answer left out": [[/(messages.push\(reply\);)\s+(if .*)/, "$2 $1"], /Append the final reply/],
      "no tools bound": [["llm.bindTools(tools)", "llm"], /bindTools/],
      "only the first call": [["of reply.tool_calls", "of reply.tool_calls.slice(0, 1)"], /Answer every call/],
      "no way out": [[/if \(!reply.*/, ""], /Return when a reply has no calls/],
      "a typo": [["tools.find", "tool_list.find"], /threw "tool_list is not defined"/],
    },
  },

  sturdyLoop: {
    right: `async function sturdyLoop${LOOP_HEAD} {
      for (let round = 0; round < 10; round++) {
        const reply = await llm.bindTools(tools).invoke(messages);
        messages.push(reply);
        if (reply.tool_calls.length === 0) break;
        for (const call of reply.tool_calls) {
          const running = tools.find(({ name }) => name === call.name)?.invoke(call) ?? Promise.reject(new Error("没有这个工具"));
          messages.push(await running.catch((error) => new ToolMessage("出错了：" + error.message, call.id)));
        }
      }
      return messages;
    }`,
    wrong: {
      "an error that is swallowed": [[/messages.push\(\s*new ToolMessage[^;]*;/, ""], /tool throws.*Answer every call/],
      "no reason": [["String(error)", '"failed"'], /was told "failed"/],
      "a made-up id": [["call.id!", '"error"'], /tool_call_id of its own call/],
      "a stop at the first failure": [[/(status: "error" \}\),?\s*\);)/, "$1 break;"], /second must still run/],
      "an unknown tool skipped": [[/throw new Error.*/, "continue;"], /does not exist.*Answer every call/],
    },
  },

  buildGraph: {
    right: `const buildGraph = (llm, tools) => new StateGraph(MessagesAnnotation)
      .addNode("act", new ToolNode(tools))
      .addNode("think", async (state) => ({ messages: await llm.bindTools(tools).invoke(state.messages) }))
      .addEdge(START, "think")
      .addEdge("act", "think")
      .addConditionalEdges("think", (state) => (state.messages.at(-1).tool_calls.length ? "act" : END))
      .compile();`,
    wrong: {
      "no node for the tools": [
        [/\.addNode\("tools"[^]*\.compile/, '.addEdge(START, "model").compile'],
        /calls were not run/,
      ],
      "a ToolNode with no tools": [["ToolNode(tools)", "ToolNode([])"], /tools that buildGraph is given/],
      "no edge back": [['"tools", "model"', '"tools", END'], /lead back to the model/],
      "no way out": [[/\.addConditionalEdges.*/, '.addEdge("model", "tools")'], /no way to end/],
      "no tools bound": [["llm.bindTools(tools)", "llm"], /bindTools/],
      "no compile": [[".compile()", ""], /not compiled/],
    },
  },

  matchingLoop: {
    right: `async function matchingLoop${LOOP_HEAD} {
      for (;;) {
        const reply = await llm.bindTools(tools).invoke(messages);
        messages.push(reply);
        if (reply.tool_calls.length === 0) return messages;
        const outcomes = await Promise.allSettled(reply.tool_calls.map((call) => tools.find(({ name }) => name === call.name).invoke(call)));
        outcomes.forEach(({ value, reason }, index) => messages.push(value ?? new ToolMessage({
          content: reason + "\\n Please fix your mistakes.", tool_call_id: reply.tool_calls[index].id, status: "error",
        })));
      }
    }`,
    wrong: {
      "one call after the other": [
        [/messages.push\(\.\.\..*/, "for (const call of reply.tool_calls) messages.push(await runOne(call));"],
        /all at once/,
      ],
      "results as they finish": [
        [
          /messages.push\(\.\.\..*/,
          "await Promise.all(reply.tool_calls.map(async (call) => messages.push(await runOne(call))));",
        ],
        /conversations differ[^]*noon[^]*sunny/,
      ],
      "other words for the error": [["\\n Please", " Please"], /conversations differ/],
      "one error's words for all": [["${(error as Error).message}", "The archive is closed."], /disk is full/],
      "no status": [[', status: "error"', ""], /The graph: .*\(error\)/],
    },
  },

  testOrder: {
    right: `async function testOrder(order, expect) {
      const fake = await startFakeDeepSeek({ script: [{ calls: [{ name: "order", args: { item: "茶", count: 1 } }] }, "好"] });
      const { messages, answer } = await runManual({ model: new SafeChatDeepSeek(fake.settings), tools: [order], messages: "买茶" });
      await fake.close();
      expect(answer).toBe("好");
      expect(messages).toBeValidHistory();
      expect(messages).not.toHaveLength(0);
      expect(formatMessages(messages, { mask: ["time", "uuid"] })).toMatchSnapshot();
    }`,
    wrong: {
      "a constant": ['const testOrder = (order, expect) => expect("212").toMatchSnapshot();', /never ran/],
      "no mask": [[/expect.addSnapshotSerializer.*/, ""], /second run/],
      "one mask of two": [['"uuid", ', ""], /second run/],
      "a mask over every number": [['"time"]', '"time", /\\d+ yuan/]'], /wrong total/],
      "a snapshot of the answer": [["expect(messages)", "expect(messages.at(-1))"], /still passes/],
      "no snapshot": [["toMatchSnapshot()", "toHaveLength(4)"], /takes no snapshot/],
      "a mistyped matcher": [["toMatchSnapshot", "toMatchSnapshoot"], /no toMatchSnapshoot/],
    },
  },

  decide: {
    right: `async function decide(calls) {
      const verdict = { approve: [], refuse: [] };
      for (const { id, name, args } of calls) verdict[name !== "refund" || args.amount > 100 ? "refuse" : "approve"].push(id);
      return verdict.refuse.length > 0 ? { ...verdict, reason: "超出限额" } : { approve: verdict.approve };
    }`,
    wrong: {
      "calls for ids": [[/\.map\(\(call\) => call.id\)/g, ""], /whole calls. It takes their ids/],
      "a list of calls": ["const decide = (calls) => calls;", /return \{ approve, refuse, reason \}/],
      "a bare true": ["const decide = () => true;", /not true/],
      "exactly 100 refused": [["<= 100", "< 100"], /refuse refund\(\{"amount":100\}\)/],
      "any tool": [['call.name === "refund" &&', ""], /approve charge/],
      "no reason": [[/reason: .*/, ""], /give a reason/],
      "a mistyped field": [["approve:", "aprove:"], /no field "aprove"/],
    },
  },

  createAssistant: {
    right: `function createAssistant(model, tools) {
      const talks = {};
      return async (userId, content) => {
        const before = talks[userId] ?? [{ role: "system", content: "你是客服。" }];
        const run = await runManual({ model, tools, messages: [...before, { role: "user", content }] }, { context: { userId } });
        talks[userId] = run.messages;
        return run.answer;
      };
    }`,
    wrong: {
      "no system prompt": [["tools, system,", "tools,"], /system prompt/],
      "no memory": [[/histories.set.*/, ""], /forgotten/],
      "one history for all": [[/(get|set)\(userId/g, '$1("all"'], /another user's question/],
      "the history twice": [["userId, run.messages", "userId, [...messages, ...run.messages]"], /twice/],
      "only questions and answers": [
        ["userId, run.messages", "userId, [...messages, run.messages.at(-1)]"],
        /calls and results are missing/,
      ],
      "no context": [[", { context: { userId } }", ""], /second argument/],
      "the whole result": [["run.answer", "run"], /answer's text/],
    },
  },
};
