// Finds where a learner's run parts from the solution's. A cause is named only when it was seen.
import { FAULTS } from "./conversations.ts";
import { Mistake, asMistake, brief, contrast, firstLine, inBoth, need } from "./mistake.ts";
import type { Moment, Pair } from "./play.ts";
import { readSaid } from "./said.ts";
import { requireSameMessages } from "./same-messages.ts";

function listOf(moment: Moment): unknown[] | undefined {
  const list = moment.type === "asks" ? moment.messages : moment.type === "returns" ? moment.value : undefined;
  return Array.isArray(list) ? list : undefined;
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
  if (conversation.rounds[requests - 1]?.speaks) {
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
    const unasked = got.runs.find(({ call }) => !expected.runs.some((run) => run.call === call))?.call;
    need(
      !unasked,
      `your code ran ${unasked}, which the latest reply did not ask for.`,
      `代码运行了 ${unasked}，可最新的回复并没有要它。`,
    );
    requireSameMessages(pair, listOf(expected)!, list, where);
    requireSameRuns(pair, expected, got);
  }
}
