import { checkAnswerCalls } from "./checks/answer-calls.ts";
import { checkAssistant } from "./checks/assistant.ts";
import { checkGraph } from "./checks/graph.ts";
import { checkLoop, checkMatchingLoop, checkSturdyLoop } from "./checks/loops.ts";
import { Mistake, asMistake } from "./checks/mistake.ts";
import { checkOrderTest } from "./checks/order-test.ts";
import { checkRunCall } from "./checks/run-call.ts";
import { checkSubtract } from "./checks/tool.ts";
import { checkVerdict } from "./checks/verdict.ts";
import type { Words } from "./language.ts";
import { explained } from "./meanings.ts";

/** Each runs an answer on generated inputs. It throws a Mistake, or says what it saw work. */
const CHECKS: Record<string, (answer: unknown) => Promise<Words>> = {
  subtract: checkSubtract,
  runCall: checkRunCall,
  answerCalls: checkAnswerCalls,
  loop: checkLoop,
  sturdyLoop: checkSturdyLoop,
  buildGraph: checkGraph,
  matchingLoop: checkMatchingLoop,
  testOrder: checkOrderTest,
  decide: checkVerdict,
  createAssistant: checkAssistant,
};

const TIME_LIMIT_SECONDS = 20;

export interface Verdict {
  passed: boolean;
  /** A sentence, and under it the evidence, for a font of fixed width. */
  says: Words;
  /** What the learner's code threw, if it did. Its stack leads to their line. */
  thrown?: unknown;
}

export async function judge(name: string, answer: unknown): Promise<Verdict> {
  let timer: ReturnType<typeof setTimeout> | undefined;
  const timeLimit = new Promise<never>((_, reject) => {
    const tooSlow = new Mistake(
      `your code had not finished after ${TIME_LIMIT_SECONDS} seconds. Does it wait for something that never comes?`,
      `代码运行了 ${TIME_LIMIT_SECONDS} 秒还没有结束。是不是在等一个永远不会来的结果？`,
    );
    timer = setTimeout(reject, TIME_LIMIT_SECONDS * 1000, tooSlow);
  });
  try {
    const { en, zh } = await Promise.race([CHECKS[name]!(answer), timeLimit]);
    return { passed: true, says: { en: `✓ Correct. ${en}`, zh: `✓ 正确。${zh}` } };
  } catch (error) {
    const { words, cause } = asMistake(error);
    const says = { en: `✗ Not yet: ${words.en}`, zh: explained(`✗ 还不对：${words.zh}`, "zh") };
    return { passed: false, says, thrown: cause };
  } finally {
    clearTimeout(timer);
  }
}
