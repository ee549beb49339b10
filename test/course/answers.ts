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
      "the arguments the other way round": [["from - take", "take - from"], /gave "-7", not 7. Your schema tells/],
      "the other way round, in words that the check cannot read": [
        [
          /[^]*/,
          'const subtract = tool(({ had, spent }) => spent - had, { name: "subtract", description: "Subtracts.", schema: z.object({ had: z.int().describe("What there was"), spent: z.int().describe("What goes") }) });',
        ],
        /gives spent - had.*cannot tell/,
      ],
      "a constant": [["String(from - take)", '"7"'], /gave "7", not -7/],
      "two parameters": [["({ from, take })", "(from, take)"], /gave "NaN".*one object/],
      "no description": [[/description: .*/, ""], /description is missing/],
      "an argument with no description": [[/\.describe\(.*away"\)/, ""], /take has no description/],
      "strings for numbers": [[/z\.int/g, "z.string"], /must be a number/],
      "a description that repeats the name": [
        [/description: .*/, 'description: "subtract tool",'],
        /only repeats its name/,
      ],
      "multiply's description": [
        [/description: .*/, 'description: "Multiply two integers.",'],
        /description is "Multiply two integers."/,
      ],
      "one description for both arguments": [[/describe\(.*\)/g, 'describe("An integer")'], /same description/],
      "a name with a space": [['"subtract"', '"subtract numbers"'], /only letters, digits/],
      "a result that is never negative": [["from - take", "Math.abs(from - take)"], /gave "7", not -7/],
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
      "only the arguments": [["invoke(call)", "invoke(call.args)"], /only the arguments.*the whole call/],
      "a lower-cased name": [
        ["call.name)", "call.name.toLowerCase())"],
        /priceList is among the tools, with its capitals/,
      ],
      "a throw at the first tool that does not match": [
        [/tools\.find.*/, "tools[0].name === call.name ? tools[0] : undefined;"],
        /^(?![^]*capitals)[^]*smallest case/,
      ],
      "always the first tool": [[/tools\.find.*/, "tools[0];"], /call names \w+, and your code ran \w+/],
      "no error for an unknown name": [
        [/if \(!selected\).*/, ""],
        /no tool named "noSuchTool".*throw an error that says the name/,
      ],
      "an assignment for a comparison": [["tool.name ===", "tool.name ="], /renamed the tool.*=== compares/],
      "a name that only starts alike": [
        ["tool.name === call.name", "tool.name.startsWith(call.name)"],
        /call names pric, and your code ran priceList/,
      ],
      "only the result's text": [
        ["selected.invoke(call)", "(await selected.invoke(call)).content"],
        /not the tool's ToolMessage/,
      ],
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
        /ids are swapped: "15" .* add\(11, 4\)/,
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
      "made-up ids": [["call.id!", '"call_" + answers.length'], /"call_0", and no call has that id/],
      "a number as content": [
        ["String(await compute(call.name, call.args))", "await compute(call.name, call.args)"],
        /must be a string, not 15. Use String/,
      ],
      "no await": [["await compute", "compute"], /An await is missing/],
      "only the first call": [["?? []", "?.slice(0, 1)"], /Calls: 2. Results: 1/],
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
      "one round": [["for (;;)", "for (let i = 0; i < 2; i++)"], /returned undefined after 2 of the 3 requests/],
      "the reply left out": [
        ["messages.push(reply);", "if (!reply.tool_calls.length) messages.push(reply);"],
        /reply is missing. It must come before its results/,
      ],
      "the answer left out": [[/(messages.push\(reply\);)\s+(if .*)/, "$2 $1"], /answer is missing/],
      "no tools bound": [["llm.bindTools(tools)", "llm"], /bindTools/],
      "only the first call": [
        ["of reply.tool_calls", "of reply.tool_calls.slice(0, 1)"],
        /has no result. Each call needs one/,
      ],
      "a stop at any text": [
        ["!reply.tool_calls?.length", "reply.content"],
        /both text and calls[^]*"One moment." \+ price/,
      ],
      "three rounds": [
        [/for \(;;\)([^]*)\}$/, "for (let i = 0; i < 3; i++) $1 return messages; }"],
        /ended after 3 requests/,
      ],
      "the lesson's model": [["llm.bindTools", "model.bindTools"], /lesson's own model/],
      "no await for the model": [["await llmWithTools", "llmWithTools"], /model had replied. An await is missing/],
      "no await for the tool": [["await selected", "selected"], /tool had finished. An await is missing/],
      "an async forEach": [
        [/for \(const call of reply.tool_calls\) (\{[^}]*\})/, "reply.tool_calls.forEach(async (call) => $1);"],
        /await is missing/,
      ],
      "only the arguments": [["invoke(call)", "invoke(call.args)"], /the whole call/],
      "a reply that is rebuilt": [
        ["push(reply)", "push(new AIMessage({ content: reply.content, tool_calls: reply.tool_calls }))"],
        /lost its reasoning_content/,
      ],
      "a tool that runs twice": [
        ["messages.push(await", "await selected.invoke(call); messages.push(await"],
        /ran 2 times/,
      ],
      "no way out": [[/if \(!reply.*/, ""], /had answered, with no calls, and your code asked it again/],
      "always the first tool": [[/tools\.find.*/, "tools[0];"], /ran price.*did not ask for/],
      "an object as content": [
        [
          "await selected.invoke(call)",
          "new ToolMessage({ content: await selected.invoke(call.args), tool_call_id: call.id })",
        ],
        /must be a string.\n/,
      ],
      "the tool's name as the id": [
        ["await selected.invoke(call)", "new ToolMessage(await selected.invoke(call.args), call.name)"],
        /tool_call_id of its own call/,
      ],
      "a typo": [["tools.find", "tool_list.find"], /threw: tool_list is not defined/],
    },
  },

  sturdyLoop: {
    right: `async function sturdyLoop${LOOP_HEAD} {
      for (let round = 0; round < 20; round++) {
        const reply = await llm.bindTools(tools).invoke(messages);
        messages.push(reply);
        if (reply.tool_calls.length === 0) break;
        for (const call of reply.tool_calls) {
          const running = tools.find(({ name }) => name === call.name)?.invoke(call) ?? Promise.reject(new Error("没有这个工具：" + call.name));
          messages.push(await running.catch((error) => new ToolMessage("出错了：" + error.message, call.id)));
        }
      }
      return messages;
    }`,
    wrong: {
      "an error that is swallowed": [[/messages.push\(\s*new ToolMessage[^;]*;/, ""], /failed, and got no result/],
      "no reason": [["String(error)", '"failed"'], /does not give the reason[^]*Got: +"failed"/],
      "a stop at any text": [
        ["!reply.tool_calls?.length", "reply.content"],
        /both text and calls[^]*"One moment." \+ price/,
      ],
      "the error itself as content": [["String(error)", "error"], /content must be a string/],
      "a TypeError for an unknown tool": [[/if \(!selected\).*/, ""], /noSuchTool.*does not give the reason/],
      "only 'failed' for wrong arguments": [
        ["String(error)", '/schema/.test(error) ? "failed" : String(error)'],
        /"item":7.*does not give the reason/,
      ],
      "one try around the for": [
        [
          /for \(const call of reply.tool_calls\) \{\s*try \{([^]*?)\} catch/,
          "{ let call; try { for (call of reply.tool_calls) {$1} } catch",
        ],
        /a try of its own/,
      ],
      "a made-up id": [["call.id!", '"error"'], /tool_call_id of its own call/],
      "a stop at the first failure": [[/(status: "error" \}\),?\s*\);)/, "$1 break;"], /the for must go on/],
      "an unknown tool skipped": [[/throw new Error.*/, "continue;"], /noSuchTool.* got no result/],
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
        /no conditional edge/,
      ],
      "a ToolNode with no tools": [
        ["ToolNode(tools)", "ToolNode([])"],
        /none of the tools that your function is given ran/,
      ],
      "no edge back": [['"tools", "model"', '"tools", END'], /never sent the last results/],
      "no way out": [
        [/\.addConditionalEdges.*/, '.addEdge("model", "tools")'],
        /no conditional edge.*A plain edge is always taken/,
      ],
      "no tools bound": [["llm.bindTools(tools)", "llm"], /bindTools/],
      "an edge that ends at any text": [
        ["toolsCondition", '({ messages }) => (messages.at(-1).content ? END : "tools")'],
        /both text and calls/,
      ],
      "a node that returns the bare reply": [
        [/\(\{\s*messages: \[(.*)\],\s*\}\)/, "$1"],
        /"model" returns a bare message/,
      ],
      "no edge from START": [['.addEdge(START, "model")', ""], /no edge leaves START/],
      "no await": [["[await ", "["], /An await is missing/],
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
        /not in the order of the calls/,
      ],
      "other words for the error": [["\\n Please", " Please"], /Got: .*locked. Please/],
      "one error's words for all": [
        ["${(error as Error).message}", "The archive is closed."],
        /Expected: .*report is locked.*\n.*archive is closed/,
      ],
      "a stop at any text": [
        ["!reply.tool_calls?.length", "reply.content"],
        /both text and calls[^]*"One moment." \+ price/,
      ],
      "one space less": [
        ["\\n Please", "\\nPlease"],
        /Expected: .*locked.\\n Please.*\n  Got:      .*locked.\\nPlease/,
      ],
      "a tool that runs twice": [
        ["try {", "try { await tools.find((each) => each.name === call.name).invoke(call);"],
        /ran 2 times/,
      ],
      "no status": [[', status: "error"', ""], /Expected: .*status="error"\n.*call_\w+\n/],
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
      "a constant": ['const testOrder = (order, expect) => expect("212").toMatchSnapshot();', /had not run/],
      "no await": [["await runManual", "runManual"], /had not run.\nYour snapshot:\nundefined/],
      "no mask": [[/expect.addSnapshotSerializer.*/, ""], /second run/],
      "one mask of two": [
        ['"uuid", ', ""],
        /second run. The order's id changes, and no mask hides it. This result is plain text/,
      ],
      "a mask over every number": [['"time"]', '"time", /\\d+ yuan/]'], /wrong total.*Mask only what changes/],
      "a snapshot of the answer": [["expect(messages)", "expect(messages.at(-1))"], /result is not in the snapshot/],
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
      "a deny list": [
        ['call.name === "refund"', '!["charge", "refund_all", "cancel_refund"].includes(call.name)'],
        /approve tool_\d+.*List what is allowed/,
      ],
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
      "histories outside the function": [
        [/^([^]*)(const histories.*)/, "$2 $1"],
        /earlier one. Keep the histories inside createAssistant/,
      ],
      "no await": [["await runManual", "runManual"], /An await is missing/],
      "no context": [[", { context: { userId } }", ""], /second argument/],
      "the whole result": [["run.answer", "run"], /answer's text/],
    },
  },
};
