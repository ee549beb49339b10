// A test is judged as tests are: it must pass on a right tool, twice, and fail on a broken one.
import { tool } from "@langchain/core/tools";
import { z } from "zod";
import type { Words } from "../language.ts";
import { FailedExpectation, createExpect } from "./expect.ts";
import { Mistake, asFunction, contrast, inBoth, need } from "./mistake.ts";

type Receipt = (item: string, count: number) => string;

const RIGHT: Receipt = (item, count) => `${count} ${item}: ${count * 12} yuan`;
const BROKEN: [Receipt, Words][] = [
  [(item, count) => `${count} ${item}: ${count * 12 + 1} yuan`, { en: "charges the wrong total", zh: "算错了总价" }],
  [(item, count) => RIGHT(`cold ${item}`, count), { en: "orders the wrong item", zh: "下错了商品" }],
  [(item, count) => `${count + 1} ${item}: ${count * 12} yuan`, { en: "orders the wrong count", zh: "下错了数量" }],
];
const CONFIRMED = "Confirmed as order";

function failsWhenRunAgain(failure: FailedExpectation, stored: string, stamp: { id: string; time: string }): Mistake {
  const unmasked = [
    ...(stored.includes(stamp.id)
      ? [{ en: " The order's id changes, and no mask hides it.", zh: "订单号每次都在变，却没有被遮住。" }]
      : []),
    ...(stored.includes(stamp.time)
      ? [{ en: " The time changes, and no mask hides it.", zh: "时间每次都在变，却没有被遮住。" }]
      : []),
  ];
  if (unmasked.length > 0)
    unmasked.push({
      en: " This result is plain text, so a mask by key does not match in it.",
      zh: "这个结果是普通文本，按键名的遮罩对它不起作用。",
    });
  const mistake = new Mistake(
    `the test passes once, and fails on its second run.${unmasked.map(({ en }) => en).join("")}`,
    `测试第一次通过，第二次就失败了。${unmasked.map(({ zh }) => zh).join("")}`,
    failure,
  );
  const { changedLine } = failure;
  return mistake.with(
    changedLine ? contrast(inBoth(changedLine.stored), inBoth(changedLine.now)) : inBoth(failure.message),
  );
}

export async function checkOrderTest(answer: unknown): Promise<Words> {
  const testOrder = asFunction(answer, "testOrder");
  const snapshots: string[] = [];
  const stamps: { id: string; time: string }[] = [];

  /** Gives the expectation that failed, if one did. */
  const runOn = async (receipt: Receipt) => {
    const place = ({ item, count }: { item: string; count: number }) => {
      // A day, an hour, a minute, a second and a millisecond apart.
      const time = new Date(Date.now() + stamps.length * 90_061_001).toISOString();
      const id = crypto.randomUUID();
      stamps.push({ id, time });
      return `${CONFIRMED} ${id} at ${time}. ${receipt(item, count)}`;
    };
    const order = tool(place, {
      name: "order",
      description: "Order an item.",
      schema: z.object({ item: z.string(), count: z.int() }),
    });
    try {
      await testOrder(order, createExpect(snapshots));
      return undefined;
    } catch (error) {
      if (error instanceof FailedExpectation) return error;
      throw error;
    }
  };

  const first = await runOn(RIGHT);
  need(
    !first,
    `the test fails on a tool that is right, at ${first?.message}.`,
    `工具是对的，测试却失败了：${first?.message}。`,
    first,
  );
  const stored = snapshots.join("\n");
  const evidence = { en: `Your snapshot:\n${stored.slice(0, 600)}`, zh: `你的快照：\n${stored.slice(0, 600)}` };
  if (stamps.length === 0) {
    const mistake = new Mistake(
      "the test ended, and the order tool that it is given had not run.",
      "测试已经结束，传入的 order 工具却还没有运行过。",
    );
    throw stored ? mistake.with(evidence) : mistake;
  }
  need(
    snapshots.length > 0,
    "the test takes no snapshot. End it with toMatchSnapshot().",
    "测试没有生成快照。请在最后调用 toMatchSnapshot()。",
  );

  const second = await runOn(RIGHT);
  if (second) throw failsWhenRunAgain(second, stored, stamps[0]!);

  for (const [receipt, fault] of BROKEN) {
    if (await runOn(receipt)) continue;
    const cause = stored.includes(CONFIRMED)
      ? {
          en: "The snapshot hides that part of the result. Mask only what changes.",
          zh: "结果里的这一部分没有出现在快照里。只遮住每次都变的值就够了。",
        }
      : {
          en: "The tool's result is not in the snapshot. Take it of all the messages.",
          zh: "快照里没有工具的结果。请对完整的消息数组做快照。",
        };
    throw new Mistake(
      `the test still passes when the tool ${fault.en}. ${cause.en}`,
      `工具${fault.zh}，测试却照样通过。${cause.zh}`,
    ).with(evidence);
  }
  need(
    stored.includes("count"),
    "the snapshot does not show the call. Take it of all the messages.",
    "快照里看不到那次调用。请对完整的消息数组做快照。",
  );
  return {
    en: "Your test passed twice on the right tool, and caught three broken ones.",
    zh: "你的测试在正确的工具上连续通过两次，还抓住了三个有毛病的工具。",
  };
}
