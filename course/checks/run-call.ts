import { type ToolCall, ToolMessage } from "@langchain/core/messages";
import type { StructuredToolInterface } from "@langchain/core/tools";
import type { Words } from "../language.ts";
import { Dice, callId, simplerLists, tryCases } from "./cases.ts";
import { type Call, FAULTS, describeCall, freshTools } from "./conversations.ts";
import { Mistake, asFunction, asMistake, brief, contrast, firstLine, inBoth, need } from "./mistake.ts";
import { requireNamesKept } from "./same-run.ts";
import { describeSaid, readSaid } from "./said.ts";
import { watchInvoke } from "./watch.ts";

interface Case {
  names: string[];
  call: Call;
  id: string;
}

const NAMES = ["price", "priceList", "stock", "getNote", "slowLookup"];

function generateCases(): Case[] {
  const dice = new Dice();
  const asked = [...NAMES, FAULTS.unknownTool.name, "pric", "prices"];
  return Array.from({ length: 4 * asked.length }, (_, serial) => ({
    names: NAMES.map((name) => ({ name, rank: dice.between(0, 99) }))
      .toSorted((a, b) => a.rank - b.rank)
      .map(({ name }) => name),
    call: { name: asked[serial % asked.length]!, item: dice.pick(["tea", "rice", "noodles"]) },
    id: callId(serial),
  }));
}

async function testCase(runCall: (tools: StructuredToolInterface[], call: ToolCall) => Promise<unknown>, each: Case) {
  const { names, call, id } = each;
  const toolCall = (): ToolCall => ({ type: "tool_call", id, name: call.name, args: { item: call.item } });
  const runs: string[] = [];
  let gotOnlyArguments = false;
  const all = freshTools(({ name }) => (runs.push(name), () => {}));
  const tools = names.map((name) =>
    watchInvoke(
      all.find((tool) => tool.name === name)!,
      (input, invoke) => {
        gotOnlyArguments ||= "item" in Object(input);
        return invoke();
      },
    ),
  );
  const [outcome] = await Promise.allSettled([runCall([...tools], toolCall())]);
  requireNamesKept(
    names,
    tools.map(({ name }) => name),
  );

  const wrong = runs.find((name) => name !== call.name);
  need(
    !wrong,
    `the call names ${call.name}, and your code ran ${wrong}.`,
    `调用要的是 ${call.name}，代码运行的却是 ${wrong}。`,
  );
  if (!names.includes(call.name)) {
    if (outcome.status === "rejected" && String(Object(outcome.reason).message ?? outcome.reason).includes(call.name))
      return;
    const got = outcome.status === "rejected" ? firstLine(outcome.reason) : brief(outcome.value);
    throw new Mistake(
      `there is no tool named "${call.name}". For such a call, throw an error that says the name.`,
      `没有叫 "${call.name}" 的工具。遇到这种调用，请抛出一个写明工具名的错误。`,
    ).with(
      outcome.status === "rejected"
        ? { en: `Your code threw: ${got}`, zh: `代码抛出的是：${got}` }
        : { en: `Your code returned: ${got}`, zh: `代码返回的是：${got}` },
    );
  }

  if (outcome.status === "rejected") {
    // The cases before this one had no capitals, and passed. With one tool, its place in the list is not the cause.
    const hint = runs.length === 0 &&
      names.length === 1 &&
      /[A-Z]/.test(call.name) && {
        en: `${call.name} is among the tools, with its capitals, and it did not run.`,
        zh: `工具里有 ${call.name}（注意其中的大写字母），但它没有运行。`,
      };
    throw hint ? asMistake(outcome.reason).with(hint) : outcome.reason;
  }
  const expected = readSaid(
    await freshTools(() => () => {})
      .find(({ name }) => name === call.name)!
      .invoke(toolCall()),
  );
  const got = readSaid(outcome.value);
  const shown = contrast(inBoth(describeSaid(expected)), inBoth(describeSaid(got)));
  if (gotOnlyArguments && got.callId !== id) {
    throw new Mistake(
      "the tool got only the arguments, so its result has no id. Give invoke the whole call.",
      "工具只收到了参数，所以结果不带编号。请把整个 call 交给 invoke。",
    ).with(shown);
  }
  if (!ToolMessage.isInstance(outcome.value) || got.content !== expected.content || got.callId !== id) {
    throw new Mistake("what you return is not the tool's ToolMessage.", "返回的不是工具给出的那条 ToolMessage。").with(
      shown,
    );
  }
  need(
    runs.length === 1,
    `${call.name} ran ${runs.length} times, not once.`,
    `${call.name} 运行了 ${runs.length} 次，应该是一次。`,
  );
}

export async function checkRunCall(answer: unknown): Promise<Words> {
  const runCall = asFunction<[StructuredToolInterface[], ToolCall]>(answer, "runCall");
  const cases = generateCases();
  await tryCases({
    cases,
    test: (each) => testCase(runCall, each),
    simpler: (each) =>
      simplerLists(each.names)
        .filter((names) => names.length > 0 && names.includes(each.call.name) === each.names.includes(each.call.name))
        .map((names) => ({ ...each, names })),
    describe: ({ names, call }) => ({
      en: `The smallest case that shows it:\n  tools: ${names.join(", ")}\n  call:  ${describeCall(call)}`,
      zh: `能重现这个问题的最小例子：\n  工具：${names.join(", ")}\n  调用：${describeCall(call)}`,
    }),
  });
  return {
    en: `Each of ${cases.length} calls reached the right tool, or got an error that says the unknown name.`,
    zh: `${cases.length} 次调用，该找到的工具都找对了，不存在的工具也得到了清楚的报错。`,
  };
}
