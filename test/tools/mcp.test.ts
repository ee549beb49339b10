import { tool } from "@langchain/core/tools";
import { MCPAdapter } from "@langchain/mcp-adapters";
import { MODES, calls, play } from "../helpers.js";

const adapter = new MCPAdapter({
  servers: { shop: { command: process.execPath, args: ["test/fixtures/mcp-server.mjs"] } },
});
let tools;
beforeAll(async () => (tools = await adapter.listTools()));
afterAll(() => adapter.close());

describe.each(MODES)("a tool of a real MCP server (%s)", (_, run, streamed) => {
  async function call(name, { args, ...options } = {}) {
    const outcome = await play(run, streamed, [calls([`shop_${name}`, args]), "done"], { tools, ...options });
    expect(outcome.error).toBeUndefined();
    return { result: outcome.results[0], sent: outcome.fake.requests[1].messages[2].content, ...outcome };
  }

  test.each([
    [undefined, "error"],
    [["shop_refund"], "error"],
    [["shop_wipe"], "success"],
    [true, "success"],
  ])("its read-only hint skips approval only if trusted: trustHints %j", async (trustHints, status) => {
    expect((await call("wipe", { trustHints, approve: () => false })).result.status).toBe(status);
  });

  test("wrapped again with tool(), its hint still does not skip approval", async () => {
    const wrapped = tools.map((own) => {
      const { name, description, schema, metadata } = own;
      return tool((args) => own.invoke(args), { name, description, schema, metadata });
    });
    expect((await call("wipe", { tools: wrapped, approve: () => false })).result.text).toContain("refused");
  });

  test("a key that the server would strip is refused", async () => {
    expect((await call("refund", { args: { simulate: true } })).sent).toMatch(/not run.*"simulate".*dryRun/);
    expect((await call("refund", { args: { dryRun: true } })).sent).toBe("dryRun: true");
  });

  test("a name with a dot is sent under an allowed one, and mapped back", async () => {
    const asksForIt = ({ tools }) =>
      calls([tools.map((each) => each.function.name).find((name) => /stock/.test(name))]);
    const { results, fake } = await play(run, streamed, [asksForIt, "done"], { tools });
    expect(results).toMatchObject([{ name: "shop_shop.stock", content: "12" }]);
    fake.assertDone();
  });

  test("text that is only for the user stays in the artifact", async () => {
    const { sent, result } = await call("private");
    expect([sent, result.artifact[0].data.text]).toEqual(["Paid.", "Card 4242"]);
  });

  test("its error is an error result", async () => {
    expect((await call("fails")).result).toMatchObject({ status: "error", content: "Only 10 left." });
  });

  test.each([
    ["resource", "Resource file:///menu.txt:\n绿茶 12"],
    ["structured", '{"tea":12}'],
    ["both", '{"tea":12}'],
    ["silent", "(no output)"],
    ["binary", "Resource file:///a.zip:\n[application/zip not shown]"],
  ])("the model reads what the result says: %s", async (name, text) => {
    expect((await call(name)).sent).toBe(text);
  });

  test("an image, a link and text together each keep their form", async () => {
    expect((await call("mixed")).sent).toEqual([
      { type: "image_url", image_url: { url: `data:image/png;base64,${"QUJD".repeat(50_000)}` } },
      { type: "text", text: expect.stringContaining("file:///chart.csv") },
      { type: "text", text: "Sales rose." },
    ]);
  });
});
