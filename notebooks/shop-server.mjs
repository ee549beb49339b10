// A small MCP server on stdio, for lesson 8.
import { McpServer } from "@modelcontextprotocol/server";
import { StdioServerTransport } from "@modelcontextprotocol/server/stdio";
import { z } from "zod";

const shelf = { tea: 12, coffee: 3 };
const item = z.enum(["tea", "coffee"]);
const says = (text) => ({ content: [{ type: "text", text }] });
const server = new McpServer({ name: "shop", version: "1.0.0" });

server.registerTool(
  "stock",
  {
    description: "How many of an item are in stock.",
    inputSchema: z.object({ item }),
    annotations: { readOnlyHint: true },
  },
  (wanted) => says(String(shelf[wanted.item])),
);

server.registerTool(
  "order",
  { description: "Order an item.", inputSchema: z.object({ item, count: z.int().min(1) }) },
  (order) => {
    if (order.count > shelf[order.item]) return { ...says(`Only ${shelf[order.item]} left.`), isError: true };
    shelf[order.item] -= order.count;
    return says(`Ordered ${order.count} ${order.item}.`);
  },
);

await server.connect(new StdioServerTransport());
