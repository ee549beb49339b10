// Finds where a learner's run parts from the solution's. A cause is named only when it was seen.
import type { Words } from "../language.ts";
import { type Call, type Conversation, FAULTS, callsById, describeCall, reportError } from "./conversations.ts";
import { Mistake, asMistake, brief, contrast, firstLine, inBoth, need } from "./mistake.ts";
import type { Moment, Played } from "./play.ts";
import { type Said, describeSaid, readSaid } from "./said.ts";

export interface Pair {
  conversation: Conversation;
  solution: Played;
  learner: Played;
  /** The order of results, the words of an error and the timing of calls count too. */
  isExact: boolean;
}

const NOTHING = { en: "nothing", zh: "没有这条消息" };
const NO_TOOL_RAN = {
  en: "none of the tools that your function is given ran.",
  zh: "函数收到的那些 tools 一个也没有运行。",
};
const show = (said: Said | undefined) => (said ? inBoth(describeSaid(said)) : NOTHING);

function listOf(moment: Moment): unknown[] | undefined {
  const list = moment.type === "asks" ? moment.messages : moment.type === "returns" ? moment.value : undefined;
  return Array.isArray(list) ? list : undefined;
}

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
    return {
      en: "a result's content must be a string. Use String(…).",
      zh: "结果的 content 必须是字符串，请用 String(…) 转换。",
    };
  }
  if (call && pair.learner.gotOnlyArguments && got?.callId !== expected!.callId) {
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

function requireSameMessages(pair: Pair, solutions: unknown[], list: unknown[], where: Words): void {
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

function requireSameRuns({ isExact }: Pair, expected: Moment, got: Moment): void {
  const count = ({ runs }: Moment, call: string) => runs.filter((run) => run.call === call).length;
  for (const { call } of [...expected.runs, ...got.runs]) {
    const [wanted, ran] = [count(expected, call), count(got, call)];
    // A loop may try a failed call again.
    if (!isExact && wanted > 0 && ran > wanted && call.startsWith(FAULTS.throws.name)) continue;
    need(
      ran === wanted,
      `${call} ran ${ran} times in one round, and the model asked for it ${wanted === 1 ? "once" : `${wanted} times`}.`,
      `${call} 在一轮里运行了 ${ran} 次，而模型要的是 ${wanted} 次。`,
    );
  }
  const late = isExact && got.runs.find(({ waitedFor }) => waitedFor > expected.runs[0]!.waitedFor);
  if (!late) return;
  throw new Mistake(
    `${late.call} started only after an earlier call had finished. ToolNode starts them all at once.`,
    `${late.call} 等前面的调用结束之后才启动，而 ToolNode 是同时启动所有调用。`,
  );
}

function requireNoThrow({ learner }: Pair, got: Moment): void {
  if (got.type !== "throws") return;
  const { error } = got;
  need(
    !learner.toolErrors.includes(error) || learner.gotOnlyArguments,
    `a tool's error ended your loop: ${firstLine(error)}`,
    `工具抛出的异常让整个循环中断了：${firstLine(error)}`,
    error,
  );
  throw asMistake(error);
}

function stoppedEarly({ conversation }: Pair, requests: number, list: unknown[]): Mistake {
  const hasResults = readSaid(list.at(-1)).type === "tool";
  // The case is as small as it can be, so it passes without this text.
  if (!hasResults && conversation.rounds[requests - 1]?.speaks) {
    return new Mistake(
      "your code stops at a reply that has both text and calls. Only tool_calls tells whether the model has finished, never content.",
      "遇到既有文字又有调用的回复，代码就停下了。判断模型答没答完，要看 tool_calls，不能看 content。",
    );
  }
  const count = `${requests} request${requests === 1 ? "" : "s"}`;
  return hasResults
    ? new Mistake(
        `your code ended after ${count}, and never sent the last results to the model.`,
        `代码请求了 ${requests} 次就结束了，最后一轮的结果没有发给模型。`,
      )
    : new Mistake(
        `your code ended after ${count}, and the calls of the last reply have no results.`,
        `代码请求了 ${requests} 次就结束了，最后一条回复里的调用还没有结果。`,
      );
}

/** Faults that spoil a whole run, and would otherwise show as something else. */
function requireSoundRun({ learner }: Pair): void {
  const { moments, offered, given, namesAfter, unawaited } = learner;
  const last = moments.at(-1)!;
  requireNamesKept(given, namesAfter);
  need(
    !unawaited,
    `your code went on before the ${unawaited === "model" ? "model had replied" : "tool had finished"}. An await is missing.`,
    `${unawaited === "model" ? "模型还没有回复" : "工具还没有运行完"}，代码就往下走了，少了 await。`,
  );
  if (moments.length === 1) {
    const error = last.type === "throws" ? last.error : undefined;
    const askedAnother = /The practice model/.test(firstLine(error));
    need(
      !askedAnother,
      "your code asked the lesson's own model. Ask the llm that your function is given.",
      "代码请求的是课文里的那个模型。请改用函数收到的 llm。",
      error,
    );
    need(
      last.type !== "returns",
      "the llm that your function is given was never asked.",
      "函数收到的 llm 一次也没有被请求过。",
    );
  }
  const lacking = offered.find((names) => names.toSorted().join() !== given.toSorted().join());
  if (!lacking) return;
  const mistake =
    lacking.length === 0
      ? new Mistake(
          "a request offered the model no tools. Ask what llm.bindTools(tools) returns.",
          "请求里没有带上工具。要请求的是 llm.bindTools(tools) 的返回值。",
        )
      : new Mistake(
          "the model was not offered the tools that your function is given.",
          "交给模型的不是函数收到的那些 tools。",
        );
  throw mistake.with(contrast(inBoth(brief(given)), inBoth(brief(lacking))));
}

export function requireNamesKept(before: string[], after: string[]): void {
  const at = before.findIndex((name, index) => name !== after[index]);
  need(
    at < 0,
    `your code renamed the tool "${before[at]}" to ${brief(after[at])}. One = assigns, and === compares.`,
    `代码把工具 "${before[at]}" 改名成了 ${brief(after[at])}。一个 = 是赋值，比较要用 ===。`,
  );
}

export function requireSameRun(pair: Pair): void {
  requireSoundRun(pair);
  for (const [index, expected] of pair.solution.moments.entries()) {
    const got = pair.learner.moments[index]!;
    requireNoThrow(pair, got);
    need(got.type !== "spins", "your code runs tools without end.", "代码在没完没了地运行工具。");
    const list = listOf(got);
    if (!list) {
      const value = brief(got.type === "returns" && got.value);
      const early = expected.type === "asks";
      throw new Mistake(
        early
          ? `your code returned ${value} after ${index} of the ${pair.solution.offered.length} requests that the model needs.`
          : `return the array of messages, not ${value}.`,
        early
          ? `模型需要 ${pair.solution.offered.length} 次请求才能答完，代码请求了 ${index} 次就返回了 ${value}。`
          : `应该返回消息数组，现在返回的是 ${value}。`,
      );
    }
    if (got.type === "returns" && expected.type === "asks") {
      const isResultLost = got.runs.length > 0 && readSaid(list.at(-1)).type !== "tool";
      if (!isResultLost) throw stoppedEarly(pair, index, list);
    }
    const where =
      got.type === "asks"
        ? { en: `request ${index + 1}`, zh: `第 ${index + 1} 次请求` }
        : { en: "what you return", zh: "返回值" };
    need(
      got.type === expected.type || got.type === "returns",
      "the model had answered, with no calls, and your code asked it again.",
      "模型已经给出回答，没有再要工具，代码却又请求了一次。",
    );
    requireSameMessages(pair, listOf(expected)!, list, where);
    requireSameRuns(pair, expected, got);
  }
}
