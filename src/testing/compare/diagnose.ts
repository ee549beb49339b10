// Finds a loop's fault from what it did. It judges by rules, and not by likeness to our loops:
// a loop may word its errors and limit its rounds as it likes.
import { viewConversation } from "../../display/view.js";
import { normalizeAll } from "../../messages/normal.js";
import { pairCalls } from "../../messages/pairing.js";
import { stableJson } from "../../support/json.js";
import type { ScriptedReply } from "../fake-server/script.js";
import type { Scenario } from "./scenarios.js";
import type { GradeVerdict, Side } from "./types.js";

type Rule = (side: Side<unknown>, scenario: Scenario) => GradeVerdict | false | undefined;

const asReply = (step: Side["replies"][number] | undefined) =>
  (typeof step === "string" ? { text: step } : (step ?? {})) as ScriptedReply;

const neverEnds: Rule = ({ ending, replies }, { answer }) => {
  if (ending.type !== "never_ends") return undefined;
  const followsModel = ending.code === "too_many_steps" && !answer && replies.length > 1;
  return followsModel ? "no_round_limit" : "never_ends";
};

const wrongReturn: Rule = ({ ending }) => ending.code === "not_messages" && "not_messages";

const offersNoTools: Rule = ({ requests }) => requests.length > 0 && !requests[0]!.tools && "tools_not_bound";

const doublesHistory: Rule = ({ messages, requests }, { options }) =>
  [messages, requests.at(-1)?.messages ?? []].some(
    (history) =>
      normalizeAll(history).filter(({ role, text }) => role === "user" && text === options.messages).length > 1,
  ) && "history_doubled";

const sendsBrokenHistory: Rule = ({ ending: { problems = [] } }) => {
  const has = (rule: string) => problems.some((problem) => problem.rule === rule);
  const hasStray = has("orphan_result") || has("duplicate_id") || has("missing_id");
  if (has("missing_result")) return hasStray ? "wrong_id" : "missing_result";
  if (has("duplicate_id")) return "call_repeated";
  if (hasStray) return "reply_not_kept";
  return has("missing_reasoning") && "dropped_reasoning";
};

const neverAppends: Rule = ({ requests, replies }) => {
  const isSameAgain = requests.length > 1 && requests.at(-1)!.messages.length === requests[0]!.messages.length;
  return isSameAgain && replies.length > 3 && "reply_not_kept";
};

const mixesResults: Rule = ({ requests, toolRuns }) => {
  const turns = normalizeAll(requests.at(-1)?.messages ?? []);
  for (const { call, answered } of pairCalls(turns).pairs) {
    const own = toolRuns.findLast(({ name, args }) => name === call.name && args === stableJson(call.args))?.output;
    const sent = answered === undefined ? own : turns[answered]!.text;
    if (own !== undefined && sent !== own) {
      return toolRuns.some(({ output }) => output === sent) ? "swapped_ids" : "wrong_result";
    }
  }
  return undefined;
};

const repeatsCalls: Rule = ({ toolRuns, replies }) => {
  // To retry a call that failed is a loop's own choice.
  const finished = toolRuns.filter(({ output }) => output !== undefined);
  return finished.length > replies.flatMap((reply) => asReply(reply).calls ?? []).length && "call_repeated";
};

const races: Rule = ({ toolRuns: [first, second] }, { name }) =>
  name === "save-then-load" &&
  !!second &&
  (first!.name !== "save" || second.together || first!.end === null) &&
  "calls_race";

const givesUp: Rule = ({ ending, replies, requests }, { name, answer, giveUp }) => {
  const last = asReply(replies.at(-1));
  if (!answer) {
    if (requests.length === 0) return ending.type === "crash" ? "crashed" : "stops_early";
    if (name === "cut-reply") return ending.type === "no_answer" && "failure_hidden";
    if (requests.length === 1) return ending.type === "crash" ? "crashed" : "stops_early";
    return ending.type === "no_answer" && "limit_hidden";
  }
  // The long task's difficulty comes after some rounds, and that of the others in the first.
  const isAtDifficulty = giveUp === "limit_too_low" ? requests.length > 2 : requests.length === 1;
  if (giveUp === "stops_at_text" && ending.type !== "no_answer") return ending.type !== "answer" && "crashed";
  if (last.calls && giveUp && isAtDifficulty) return giveUp;
  if (ending.type === "crash" || ending.type === "error") return "crashed";
  if (last.calls || requests.length === 0) return "stops_early";
  return ending.type === "no_answer" && "answer_not_kept";
};

const SAYS_FAILED =
  /error|exception|fail|invalid|unknown|unavailable|unable|wrong|\bbad\b|\bno such\b|\b(can)?not\b|n't\b|错|失败|异常|无效|无法|未知|没有|不/i;

/** A result that no tool gave must hold the reason, or at least say that the call failed. */
const hidesFailure: Rule = ({ requests, toolRuns }, { reason, giveUp }) => {
  if (!reason) return undefined;
  const turns = normalizeAll(requests.at(-1)?.messages ?? []);
  const unclaimed = new Set(toolRuns);
  for (const { call, answered } of pairCalls(turns).pairs) {
    if (answered === undefined) continue;
    const { text } = turns[answered]!;
    const run = [...unclaimed].find(({ name, output }) => name === call.name && output === text);
    if (run) unclaimed.delete(run);
    else if (!reason.test(text) && !SAYS_FAILED.test(text)) return giveUp;
  }
  return undefined;
};

const losesHistory: Rule = ({ messages, requests, ending }, { options: { followUps = [] } }) => {
  if (ending.type !== "answer") return undefined;
  const [returned, sent] = [viewConversation(messages), viewConversation(requests.at(-1)?.messages ?? [])];
  const questions = (views: typeof sent) => views.filter(({ role }) => role === "user").length;
  if (Math.min(questions(returned), questions(sent)) <= followUps.length) return "history_lost";
  const answers = sent.filter(({ role, calls }) => role === "assistant" && calls.length === 0);
  return answers.length < followUps.length && "answer_not_kept";
};

const dropsReasoning: Rule = ({ requests, replies }) => {
  const sent = new Set(requests.at(-1)?.messages.map((message) => message.reasoning_content));
  const given = replies.slice(0, -1).map((reply) => asReply(reply).reasoning);
  return given.some((reasoning) => reasoning && !sent.has(reasoning)) && "dropped_reasoning";
};

const answersWrongly: Rule = ({ ending }, { answer }) => !!answer && !answer.test(ending.text) && "wrong_answer";

/** Causes stand before their effects: a loop with swapped ids also gives a wrong answer. */
const RULES = [
  wrongReturn,
  offersNoTools,
  doublesHistory,
  sendsBrokenHistory,
  neverAppends,
  neverEnds,
  mixesResults,
  repeatsCalls,
  races,
  givesUp,
  hidesFailure,
  losesHistory,
  dropsReasoning,
  answersWrongly,
];

export function diagnose(side: Side<unknown>, scenario: Scenario): GradeVerdict {
  for (const rule of RULES) {
    const verdict = rule(side, scenario);
    if (verdict) return verdict;
  }
  return "right";
}
