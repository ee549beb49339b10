import { tool } from "@langchain/core/tools";
import { z } from "zod/v4";

const twoIntegers = z.object({ a: z.int().describe("The first integer"), b: z.int().describe("The second integer") });

// Tells the guarded loops that calls may run together, and need no approval.
const metadata = { annotations: { readOnlyHint: true } };

// Python's integers are exact at any size. JavaScript's numbers are not, so compute with BigInt.
export const add = tool(({ a, b }) => String(BigInt(a) + BigInt(b)), {
  name: "add",
  description: "Add two integers.",
  schema: twoIntegers,
  metadata,
});

export const multiply = tool(({ a, b }) => String(BigInt(a) * BigInt(b)), {
  name: "multiply",
  description: "Multiply two integers.",
  schema: twoIntegers,
  metadata,
});
