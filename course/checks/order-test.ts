// A test is judged as tests are: it must pass on a right tool, twice, and fail on a broken one.
import { tool } from "@langchain/core/tools";
import { z } from "zod";
import type { Words } from "../language.ts";
import { FailedExpectation, createExpect } from "./expect.ts";
import { asFunction, need } from "./mistake.ts";

type Receipt = (item: string, count: number) => string;

const RIGHT: Receipt = (item, count) => `${count} ${item}: ${count * 12} yuan`;
const BROKEN: [Receipt, Words][] = [
  [(item, count) => `${count} ${item}: ${count * 12 + 1} yuan`, { en: "charges the wrong total", zh: "算错了总价" }],
  [(item, count) => RIGHT(`cold ${item}`, count), { en: "orders the wrong item", zh: "下错了商品" }],
];

export async function checkOrderTest(answer: unknown): Promise<Words> {
  const testOrder = asFunction(answer, "testOrder");
  const snapshots: string[] = [];
  let orders = 0;

  /** Gives the expectation that failed, if one did. */
  const runOn = async (receipt: Receipt) => {
    const place = ({ item, count }: { item: string; count: number }) =>
      `Order ${crypto.randomUUID()} at ${new Date(Date.now() + ++orders * 1000).toISOString()}. ${receipt(item, count)}`;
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
  need(
    orders > 0,
    "the order tool never ran. Script a call with an item and a count, and run the loop with the tool that you are given.",
    "order 工具一次也没有运行。请在脚本里写一个带有 item 和 count 的调用，再用传入的工具运行循环。",
  );
  need(
    snapshots.length > 0,
    "the test takes no snapshot. End it with toMatchSnapshot().",
    "测试没有生成快照。请在最后调用 toMatchSnapshot()。",
  );

  const second = await runOn(RIGHT);
  need(
    !second,
    "the test passes once, and fails on its second run. The order's id and its time change each time: mask both.",
    "测试第一次通过，第二次就失败了。订单号和时间每次都在变，两个都要遮住。",
    second,
  );

  for (const [receipt, fault] of BROKEN) {
    need(
      await runOn(receipt),
      `the test still passes when the tool ${fault.en}. Snapshot the messages, not the answer, and mask only what changes.`,
      `工具${fault.zh}，测试却照样通过。快照要对消息数组做，而不是对回答做，并且只遮住会变的部分。`,
    );
  }
  need(
    snapshots.join().includes("order("),
    "the snapshot does not show the call. Take it of all the messages.",
    "快照里看不到那次调用。请对完整的消息数组做快照。",
  );
  return {
    en: "Your test passed twice on the right tool, and caught two broken ones.",
    zh: "你的测试在正确的工具上连续通过两次，还抓住了两个有毛病的工具。",
  };
}
