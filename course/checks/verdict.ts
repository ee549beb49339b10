import type { ToolCall } from "@langchain/core/messages";
import type { Words } from "../language.ts";
import { Dice, callId, simplerLists, tryCases } from "./cases.ts";
import { asFunction, brief, need } from "./mistake.ts";

const LIMIT = 100;
const describe = ({ name, args }: ToolCall) => `${name}(${brief(args)})`;

function readIds(list: unknown, key: string, calls: ToolCall[]): unknown[] {
  need(
    Array.isArray(list),
    `${key} must be a list of ids, not ${brief(list)}.`,
    `${key} 应该是 id 的列表，现在是 ${brief(list)}。`,
  );
  for (const id of list as unknown[]) {
    need(
      !("args" in Object(id)),
      `${key} holds whole calls. It takes their ids: .map((call) => call.id).`,
      `${key} 里放的是整个调用，它要的是 id：.map((call) => call.id)。`,
    );
    need(
      calls.some((call) => call.id === id),
      `${brief(id)} in ${key} is not the id of a waiting call.`,
      `${key} 里的 ${brief(id)} 不是任何一个待审批调用的 id。`,
    );
  }
  return list;
}

function checkOne(calls: ToolCall[], verdict: unknown): void {
  need(
    typeof verdict === "object" && verdict !== null && !Array.isArray(verdict),
    `return { approve, refuse, reason }, not ${brief(verdict)}.`,
    `应该返回 { approve, refuse, reason }，现在是 ${brief(verdict)}。`,
  );
  const { approve = [], refuse = [], reason, ...others } = verdict as Record<string, unknown>;
  const [unknown] = Object.keys(others);
  need(
    !unknown,
    `a verdict has no field "${unknown}". It has approve, refuse and reason.`,
    `审批结果里没有 "${unknown}" 这个字段，只有 approve、refuse 和 reason。`,
  );
  const [approved, refused] = [readIds(approve, "approve", calls), readIds(refuse, "refuse", calls)];
  for (const call of calls) {
    const [what, isApproved, isRefused] = [describe(call), approved.includes(call.id), refused.includes(call.id)];
    const isAllowed = call.name === "refund" && call.args.amount <= LIMIT;
    need(!(isApproved && isRefused), `${what} is both approved and refused.`, `${what} 既被批准又被拒绝。`);
    need(isApproved || isRefused, `${what} is neither approved nor refused.`, `${what} 既没有被批准，也没有被拒绝。`);
    need(
      call.name === "refund" || isRefused,
      `you approve ${what}, which is not refund. List what is allowed, so that any other tool is refused.`,
      `你批准了 ${what}，可它不是 refund。应该只列出允许的，其他工具一律拒绝。`,
    );
    need(
      isAllowed || isRefused,
      `you approve ${what}. Approve only a refund of at most ${LIMIT}.`,
      `你批准了 ${what}。只有不超过 ${LIMIT} 的 refund 才能批准。`,
    );
    need(
      !isAllowed || isApproved,
      `you refuse ${what}, which is within the limit.`,
      `你拒绝了 ${what}，但它并没有超过限额。`,
    );
  }
  need(
    refused.length === 0 || (typeof reason === "string" && reason.trim()),
    "give a reason, so that the model can tell the user why.",
    "请写上 reason，模型才能向用户解释原因。",
  );
}

function generateCases(): ToolCall[][] {
  const dice = new Dice();
  let serial = 0;
  const call = (name: string, args: ToolCall["args"]): ToolCall => ({ id: callId(serial++), name, args });
  const madeUpName = () => `tool_${dice.between(100, 999)}`;
  const amounts = [30, LIMIT, LIMIT + 1, LIMIT + 0.01, LIMIT - 0.01, 0.5, 1, 5000];
  const others = ["charge", "refund_all", "cancel_refund", madeUpName()];
  const anyCall = () =>
    call(dice.pick(["refund", "refund", dice.pick(others), madeUpName()]), { amount: dice.between(1, 2 * LIMIT) });
  return [
    ...amounts.map((amount) => [call("refund", { amount })]),
    ...others.flatMap((name) => [[call(name, { amount: 20 })], [call(name, {})]]),
    ...Array.from({ length: 30 }, () => dice.list(2, 12, anyCall)),
    Array.from({ length: 12 }, () => call("refund", { amount: 60 })),
  ];
}

export async function checkVerdict(answer: unknown): Promise<Words> {
  const decide = asFunction<[ToolCall[]]>(answer, "decide");
  const cases = generateCases();
  await tryCases({
    cases,
    test: async (calls) => checkOne(calls, await decide(structuredClone(calls))),
    simpler: (calls) => simplerLists(calls).filter((each) => each.length > 0),
    describe(calls) {
      const lines = calls.map((call) => `\n  ${describe(call)} id=${call.id}`).join("");
      return { en: `The fewest waiting calls that show it:${lines}`, zh: `能重现这个问题的最少的待审批调用：${lines}` };
    },
  });
  return {
    en: `In ${cases.length} lists of calls, small refunds pass. Large ones and other tools are refused, with a reason.`,
    zh: `${cases.length} 组调用里，小额退款都获得批准，大额退款和其他工具都被拒绝，并且给出了理由。`,
  };
}
