import type { ToolCall } from "@langchain/core/messages";
import type { Words } from "../language.ts";
import { asFunction, brief, need } from "./mistake.ts";

const LIMIT = 100;
const refund = (id: string, amount: number): ToolCall => ({ id, name: "refund", args: { amount } });
const describe = ({ name, args }: ToolCall) => `${name}(${brief(args)})`;

function readIds(list: unknown, key: string, calls: ToolCall[]): unknown[] {
  need(
    Array.isArray(list),
    `${key} must be a list of ids, not ${brief(list)}.`,
    `${key} 应该是 id 的列表，现在是 ${brief(list)}。`,
  );
  for (const id of list as unknown[]) {
    need(
      typeof id !== "object",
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

export async function checkVerdict(answer: unknown): Promise<Words> {
  const decide = asFunction<[ToolCall[]]>(answer, "decide");
  for (const calls of [
    [refund("call_k7", 30), refund("call_q2", 5000)],
    [refund("call_x", 101), refund("call_c", 100), refund("call_m", 1)],
    [{ id: "call_p", name: "charge", args: { amount: 20 } }],
    [refund("call_z9", 60)],
  ]) {
    checkOne(calls, await decide(structuredClone(calls)));
  }
  return {
    en: "Small refunds pass. Large ones and other tools are refused, with a reason.",
    zh: "小额退款获得批准，大额退款和其他工具都被拒绝，并且给出了理由。",
  };
}
