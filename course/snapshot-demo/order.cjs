const { tool } = require("@langchain/core/tools");
const { z } = require("zod");

const PRICE = 12;

exports.order = tool(({ item, count }) => `${count} ${item}: ${count * PRICE} yuan`, {
  name: "order",
  description: "Order an item.",
  schema: z.object({ item: z.string(), count: z.int() }),
});
