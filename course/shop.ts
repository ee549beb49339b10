import { fileURLToPath } from "node:url";

/** Lesson 8's MCP server, wherever the notebook that starts it lies. */
export const SHOP_SERVER = fileURLToPath(new URL("../notebooks/shop-server.mjs", import.meta.url));
