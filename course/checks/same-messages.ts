// Finds the first message that is not as the solution has it. A cause is named only when it was seen.
import type { Words } from "../language.ts";
import { type Call, FAULTS, callsById, describeCall, reportError } from "./conversations.ts";
import { Mistake, brief, contrast, inBoth } from "./mistake.ts";
import type { Pair } from "./play.ts";
import { type Said, describeSaid, readSaid } from "./said.ts";

const NOTHING = { en: "nothing", zh: "没有这条消息" };
const NO_TOOL_RAN = {
  en: "none of the tools that your function is given ran.",
  zh: "函数收到的那些 tools 一个也没有运行。",
};
const show = (said: Said | undefined) => (said ? inBoth(describeSaid(said)) : NOTHING);

/** Without a system prompt, and with each reply's results in the order of `expected`. */
function loosened(got: Said[], expected: Said[]): Said[] {
  const list = got.filter(({ type }, index) => index > 0 || type !== "system");
  expected.forEach(({ callId }, index) => {
    const runEnd = list.findIndex(({ type }, at) => at >= index && type !== "tool");
    const found = list.findIndex((said, at) => at > index && callId && said.callId === callId);
    const isInPlace = list[index]?.callId === callId;
    if (!isInPlace && found >= 0 && (runEnd < 0 || found < runEnd)) list.splice(index, 0, ...list.splice(found, 1));
  });
  return list;
}

/** What the result of a failed call must hold, in any words around it. */
function reasonFor({ name, item }: Call): string {
  if (name === FAULTS.throws.name) return reportError(item);
  return name === FAULTS.unknownTool.name ? name : "did not match expected schema";
}

function causeOfMessage(pair: Pair, expected: Said | undefined, got: Said | undefined, all: Said[]): Words | undefined {
  const calls = callsById(pair.conversation);
  const call = calls.get(expected?.callId ?? "");
  if (got?.content instanceof Promise) {
    return {
      en: "there is a Promise where a message belongs. An await is missing.",
      zh: "该放消息的地方放的是 Promise，少了 await。",
    };
  }
  if (got?.type === "tool" && typeof got.content !== "string" && !Array.isArray(got.content)) {
    // String(…) would make any other object "[object Object]".
    const how =
      got.content instanceof Error || typeof got.content === "number"
        ? { en: " Use String(…).", zh: "请用 String(…) 转换。" }
        : inBoth("");
    return { en: `a result's content must be a string.${how.en}`, zh: `结果的 content 必须是字符串。${how.zh}` };
  }
  if (call && pair.learner.gotOnlyArguments && got && !got.type) {
    return {
      en: "a tool got only the arguments, so its result has no id. Give invoke the whole call.",
      zh: "工具只收到了参数，所以结果不带编号。请把整个 call 交给 invoke。",
    };
  }
  const isElsewhere = expected && all.some((said) => describeSaid(said) === describeSaid(expected));
  if (isElsewhere && call && got?.type === "tool" && all.filter(({ callId }) => callId === got.callId).length === 1) {
    return { en: "the results are not in the order of the calls.", zh: "结果没有按调用的顺序排列。" };
  }
  if (expected?.type === "ai" && got?.type !== "ai" && !isElsewhere) {
    return expected.calls.length > 0
      ? {
          en: "the model's reply is missing. It must come before its results.",
          zh: "缺少模型的那条回复，它必须排在结果的前面。",
        }
      : { en: "the model's answer is missing from the messages.", zh: "消息里缺少模型的回答。" };
  }
  if (!call || all.some(({ callId }) => callId === expected!.callId)) return undefined;
  const what = describeCall(call);
  if (got?.type === "tool" && !calls.has(got.callId ?? "")) {
    return {
      en: `a result must carry the tool_call_id of its own call.`,
      zh: "结果的 tool_call_id 必须是对应调用的 id。",
    };
  }
  if (expected!.isError) {
    return {
      en: `${what} failed, and got no result. A failed call needs one too, with the reason.`,
      zh: `${what} 失败之后没有得到结果。失败的调用也要有结果，并写明原因。`,
    };
  }
  // The case is as small as it can be, so a fault that is still in it is what brings this about.
  const isFault = (each: Call) =>
    Object.values(FAULTS).some(({ name, item }) => name === each.name && typeof item === typeof each.item);
  const ran = pair.learner.moments.some(({ runs }) => runs.some((run) => run.call === what));
  return !ran && [...calls.values()].some(isFault)
    ? {
        en: "after one call failed, the next call of that reply did not run. Each call needs a try of its own, and the for must go on.",
        zh: "一个调用失败之后，同一条回复里后面的调用没有运行。每个调用都要有自己的 try，for 也要继续往下走。",
      }
    : { en: `${what} has no result. Each call needs one.`, zh: `${what} 没有结果。每个调用都要有一个结果。` };
}

export function requireSameMessages(pair: Pair, solutions: unknown[], list: unknown[], where: Words): void {
  const expectedAll = solutions.map(readSaid);
  const all = pair.isExact ? Array.from(list, readSaid) : loosened(Array.from(list, readSaid), expectedAll);
  for (let index = 0; index < Math.max(all.length, expectedAll.length); index++) {
    const [expected, got] = [expectedAll[index], all[index]];
    const isInOwnWords = expected?.isError && !pair.isExact;
    const wanted = show(isInOwnWords ? { ...expected, content: "…", isError: false } : expected);
    const fail = (cause: Words | undefined, shown = contrast(wanted, show(got))) => {
      const { en, zh } = cause ?? { en: "a message is not as expected.", zh: "有一条消息和预期不同。" };
      return new Mistake(en, zh)
        .with({ en: `Message ${index} of ${where.en}:`, zh: `${where.zh}里的 ${index} 号消息：` })
        .with(shown);
    };
    const isSameKind = expected && got?.type === expected.type && got?.callId === expected.callId;
    if (!isSameKind || got!.calls.join() !== expected.calls.join() || typeof got!.content !== "string") {
      throw fail(causeOfMessage(pair, expected, got, all));
    }
    if (isInOwnWords) {
      const call = callsById(pair.conversation).get(expected.callId!)!;
      const reason = reasonFor(call);
      if (got!.content.includes(reason)) continue;
      throw fail(
        {
          en: `${describeCall(call)} failed, and its result does not give the reason.`,
          zh: `${describeCall(call)} 失败了，可它的结果里没有写明原因。`,
        },
        contrast(
          { en: `a text that holds "${reason}"`, zh: `一段含有 "${reason}" 的文字` },
          inBoth(brief(got!.content, 120)),
        ),
      );
    }
    if (got!.content !== expected.content || got!.isError !== expected.isError) {
      const ranNoTool = expected.callId && pair.learner.moments.every(({ runs }) => runs.length === 0);
      throw fail(ranNoTool ? NO_TOOL_RAN : undefined, contrastOfSaid(expected, got!));
    }
    if (got!.reasoning !== expected.reasoning) {
      throw fail(
        {
          en: "a reply has lost its reasoning_content. Append the reply itself.",
          zh: "回复里的 reasoning_content 丢了。请直接追加模型的那条回复。",
        },
        contrast(inBoth(brief(expected.reasoning)), inBoth(brief(got!.reasoning))),
      );
    }
  }
}

/** Long texts are shown from just before the first character that differs. */
function contrastOfSaid(expected: Said, got: Said): Words {
  const [wanted, text] = [String(expected.content), String(got.content)];
  let same = 0;
  while (same < wanted.length && wanted[same] === text[same]) same++;
  const cut = (said: Said) =>
    show(same > 80 ? { ...said, content: `…${String(said.content).slice(same - 40)}` } : said);
  return contrast(cut(expected), cut(got));
}
