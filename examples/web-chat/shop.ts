// The shop's tools and its graph, and a script that plays the model when there is no key.
import { setTimeout as sleep } from "node:timers/promises";
import { type ToolRuntime, tool } from "@langchain/core/tools";
import { MemorySaver } from "@langchain/langgraph";
import { PostgresSaver } from "@langchain/langgraph-checkpoint-postgres";
import { SafeChatDeepSeek, createGraph, keepWithin } from "deepseek-tool-loop";
import { type Responder, startFakeDeepSeek } from "deepseek-tool-loop/testing";
import { z } from "zod";

const Customer = z.object({ userId: z.string() });
type Runtime = ToolRuntime<unknown, typeof Customer>;

// This stands for your database. Each visitor has the same two orders, and a restart forgets the refunds.
const PRICES = new Map([
  ["A1", 80],
  ["A2", 900],
]);
const refunds = new Set<string>();

const listOrders = tool(
  (_args, { context }: Runtime) =>
    [...PRICES].map(([id, yuan]) => ({ id, yuan, refunded: refunds.has(`${context.userId} ${id}`) })),
  {
    name: "list_orders",
    description: "List the customer's orders.",
    schema: z.object({}),
    metadata: { annotations: { readOnlyHint: true } },
  },
);

const refund = tool(
  async ({ orderId }, { context }: Runtime) => {
    const key = `${context.userId} ${orderId}`;
    console.log(`Refunding ${orderId}`);
    if (!PRICES.has(orderId) || refunds.has(key)) throw new Error(`The customer has no order ${orderId} to refund.`);
    refunds.add(key);
    await sleep(2000); // A payment takes a while.
    return `Refunded ${PRICES.get(orderId)} yuan. Receipt ${crypto.randomUUID().slice(0, 8)}.`;
  },
  { name: "refund", description: "Refund a whole order.", schema: z.object({ orderId: z.string() }) },
);

const script: Responder = ({ messages }) => {
  const last = messages.at(-1)!;
  const said = typeof last.content === "string" ? last.content : "";
  const ids = /refund|退/i.test(said) ? new Set(said.toUpperCase().match(/[A-Z]\d+/g)) : [];
  const calls = [...ids].map((orderId) => ({ name: "refund", args: { orderId } }));
  if (last.role === "tool") return { text: `The shop answered: ${said}`, pace: 30 };
  if (calls.length > 0) return { reasoning: "The customer wants a refund.", calls, pace: 30 };
  if (/order|订单/i.test(said)) return { reasoning: "I need the orders.", calls: [{ name: "list_orders" }], pace: 30 };
  return { text: "I am only a script. Ask me to list your orders, or to refund A1 or A2.", pace: 30 };
};

const { DEEPSEEK_API_KEY, POSTGRES_URL } = process.env;
export const setup = { isScripted: !DEEPSEEK_API_KEY, isInMemory: !POSTGRES_URL };
const checkpointer = POSTGRES_URL ? PostgresSaver.fromConnString(POSTGRES_URL) : new MemorySaver();
if (checkpointer instanceof PostgresSaver) await checkpointer.setup();

export const graph = createGraph({
  model: new SafeChatDeepSeek(setup.isScripted ? (await startFakeDeepSeek({ script, inProcess: true })).settings : {}),
  tools: [listOrders, refund],
  contextSchema: Customer,
  system: () => `You are the support of a tea shop. Today is ${new Date().toDateString()}.`,
  prepare: keepWithin(32_000),
  // Only a large refund waits for a person.
  approve: (call) => (call.name === "refund" && (PRICES.get(call.args.orderId) ?? 0) > 100 ? "interrupt" : true),
  checkpointer,
});
