// Ordinary edits to the stepper's two programs, right and wrong. `holds` is the variable with the history.
const PUSH_REPLY = "messages.push(aiMessage);";
const PUSH_RESULT = "messages.push(await selectedTool.invoke(toolCall));";
const TEST = "if (!aiMessage.tool_calls?.length) return messages;";
const INNER_FOR = /for \(const toolCall[^]*?\n {4}\}/;
const RUN = "tools.find(({ name }) => name === call.name).invoke(call)";

export const LOOP_EDITS = {
  "no edit": { changes: [], parts: [] },
  "the reply is not pushed": { changes: [[PUSH_REPLY, ""]], parts: ["messages 1"] },
  "the test comes before the push": {
    changes: [
      [PUSH_REPLY, ""],
      [TEST, `${TEST} ${PUSH_REPLY}`],
    ],
    parts: ["messages 5"],
  },
  "a new array for each reply": { changes: [[PUSH_REPLY, "messages = [...messages, aiMessage];"]], parts: [] },
  "concat for each result": {
    changes: [[PUSH_RESULT, "messages = messages.concat(await selectedTool.invoke(toolCall));"]],
    parts: [],
  },
  "a system message in the request only": {
    changes: [["invoke(messages)", 'invoke([new SystemMessage("Be brief."), ...messages])']],
    parts: ["requests 0"],
  },
  "a system message in the array": {
    changes: [["for (;;)", 'messages.unshift(new SystemMessage("Be brief."));\n  for (;;)']],
    parts: ["messages 0"],
  },
  "a mistyped name": { changes: [["push(aiMessage)", "push(aiMesage)"]], parts: ["messages 1"], failsAt: "aiMesage" },
  "the calls in a variable": {
    changes: [[TEST, "const calls = aiMessage.tool_calls ?? [];\n    if (calls.length === 0) return messages;"]],
    parts: [],
    tests: 3,
  },
  "a copy under another name": {
    changes: [
      [/messages(?!\) \{)/g, "history"],
      ["for (;;)", "const history = [...messages];\n  for (;;)"],
    ],
    holds: "history",
    parts: [],
  },
  "the parameter renamed": { changes: [[/messages/g, "chat"]], holds: "chat", parts: [] },
  "an arrow function, with no semicolons": {
    changes: [
      [/async function plainLoop(.*) \{/, "const plainLoop = async $1 => {"],
      [/;$/gm, ""],
    ],
    parts: [],
  },
  "while and break": {
    changes: [
      ["for (;;)", "while (true)"],
      ["return messages;", "break;"],
      [/\}$/, "  return messages;\n}"],
    ],
    parts: [],
    tests: 3,
  },
  "a limit of one round": {
    changes: [
      ["for (;;)", "for (let i = 0; i < 1; i++)"],
      [/\}$/, "  return messages;\n}"],
    ],
    parts: ["messages 3"],
  },
  "Promise.all": {
    changes: [[INNER_FOR, `messages.push(...(await Promise.all(aiMessage.tool_calls.map((call) => ${RUN}))));`]],
    parts: [],
  },
  "a helper with a push of its own": {
    changes: [
      [INNER_FOR, "for (const call of aiMessage.tool_calls) await answer(tools, call, messages);"],
      [/$/, `\nasync function answer(tools, call, list) {\n  const result = await ${RUN};\n  list.push(result);\n}`],
    ],
    parts: [],
  },
  "only the arguments": { changes: [["invoke(toolCall)", "invoke(toolCall.args)"]], parts: ["messages 2"] },
  "no await for the model": { changes: [["await llmWithTools", "llmWithTools"]], parts: ["messages 1"] },
  "no await for the tool": { changes: [["await selectedTool", "selectedTool"]], parts: ["messages 2"] },
  "a made-up id": {
    changes: [["await selectedTool.invoke(toolCall)", 'new ToolMessage("42", "mine")']],
    parts: ["messages 2"],
    says: /id that no call has/,
  },
  "a reply without its reasoning": {
    changes: [
      ["push(aiMessage)", "push(new AIMessage({ content: aiMessage.content, tool_calls: aiMessage.tool_calls }))"],
    ],
    parts: ["messages 1"],
    says: /has no reasoning.*has the reasoning/,
  },
  "another error status": {
    changes: [
      [
        "await selectedTool.invoke(toolCall)",
        'Object.assign(await selectedTool.invoke(toolCall), { status: "error" })',
      ],
    ],
    parts: ["messages 2"],
    says: /marked with status.*not marked/,
  },
  "no tools bound": {
    changes: [["llm.bindTools(tools)", "llm"]],
    parts: ["requests 0", "messages 1"],
    says: /offers no tools/,
  },
  "the answer is taken off again": {
    changes: [["return messages;", "{ messages.pop(); return messages; }"]],
    parts: ["messages 5"],
  },
  "the answer only in what is returned": {
    changes: [
      [PUSH_REPLY, ""],
      [TEST, `if (!aiMessage.tool_calls?.length) return [...messages, aiMessage];\n    ${PUSH_REPLY}`],
    ],
    parts: [],
  },
};

const MODEL_UPDATE = /\(\{\s*messages: \[(await .*\))\],?\s*\}\)/;

export const GRAPH_EDITS = {
  "an edge to a node that does not exist": {
    changes: [['"tools", "model"', '"tools", "modle"']],
    parts: ["messages 1"],
    failsAt: "modle",
  },
  "a node that returns {}": {
    changes: [[MODEL_UPDATE, "($1, {})"]],
    parts: ["messages 1"],
    caption: /The node model has finished, and the messages are as they were/,
  },
  "a node that returns the bare reply": { changes: [[MODEL_UPDATE, "$1"]], parts: ["messages 1"] },
  "a node that pushes": {
    changes: [[MODEL_UPDATE, "{ messages.push($1); return {}; }"]],
    parts: [],
    caption: /^Appends the reply/m,
  },
  "names in variables": {
    changes: [
      [/"model"/g, "NAME"],
      ["return new", 'const NAME = "ask_the_model_for_its_reply";\n  return new'],
    ],
    parts: [],
  },
  "no edge back": {
    changes: [['.addEdge("tools", "model")', ""]],
    parts: ["messages 3"],
    caption: /After tools, the run goes to END/,
  },
  "an edge from the tools to the end": { changes: [['"tools", "model"', '"tools", END']], parts: ["messages 3"] },
  "a condition of one's own": {
    changes: [["toolsCondition", '({ messages }) => (messages.at(-1).tool_calls.length ? "tools" : END)']],
    parts: [],
  },
  "a condition that always ends": {
    changes: [["toolsCondition", "() => END"]],
    parts: ["messages 2"],
    caption: /has 1 call. The conditional edge leads to END/,
  },
  "a condition that names no node": {
    changes: [['toolsCondition, ["tools", END]', '() => "runTools"']],
    parts: ["messages 2"],
    caption: /returns "runTools". No node has that name/,
  },
  "a mistyped key of the state": {
    changes: [["({ messages: [await", "({ message: [await"]],
    parts: ["messages 1"],
    caption: /last message is not a reply. The conditional edge leads to END/,
  },
  "a node that only logs": {
    changes: [
      [
        '.addEdge("tools", "model")',
        '.addNode("log", () => ({}))\n    .addEdge("tools", "log")\n    .addEdge("log", "model")',
      ],
    ],
    parts: [],
  },
  "two nodes at once": {
    changes: [[".compile", '.addNode("log", () => ({}))\n    .addEdge("tools", "log")\n    .compile']],
    parts: [],
    lost: "together",
  },
  "a system message in the request only": {
    changes: [["invoke(messages)", 'invoke([new SystemMessage("Be brief."), ...messages])']],
    parts: ["requests 0"],
  },
};
