import { RunnableLambda } from "@langchain/core/runnables";
import { tool } from "@langchain/core/tools";
import { z } from "zod";
import { z as z3 } from "zod/v3";
import { MODES, calls, play, spyTool } from "../helpers.js";

const dryRun = z.object({ dryRun: z.boolean().default(false) });
const old = z3.object({ dryRun: z3.boolean().default(false) });
const json = (more) => ({ type: "object", properties: { dryRun: { type: "boolean" } }, ...more });
const tree = json({ properties: { dryRun: {}, children: { type: "array", items: { $ref: "#" } } } });

describe.each(MODES)("arguments (%s)", (_, run, streamed) => {
  async function attempt(schema, args) {
    const { spy, runs } = spyTool("spy", { schema });
    const shown = [];
    const approve = (call) => shown.push(call.args) > 0;
    const { results, error } = await play(run, streamed, [calls(["spy", args]), "done"], { tools: [spy], approve });
    expect(error).toBeUndefined();
    expect(shown).toEqual(runs);
    return { runs, content: results[0].content };
  }

  test.each([
    ["arguments", z.object({ sku: z.string().optional() }), { arguments: { sku: "A1" } }],
    ["dry_run", dryRun, { dry_run: true }],
    ["dry_run", old, { dry_run: true }],
    ["dry_run", dryRun.strict(), { dry_run: true }],
    ["dry_run", dryRun.transform(({ dryRun }) => ({ real: !dryRun })), { dry_run: true }],
    ["options.dry_run", z.object({ options: dryRun.nullable().optional() }), { options: { dry_run: true } }],
    ["items[1].dry_run", z.object({ items: z.array(dryRun) }), { items: [{}, { dry_run: true }] }],
    ["by.x.dry_run", z.object({ by: z.record(z.string(), dryRun) }), { by: { x: { dry_run: true } } }],
    ["children[0].dryrun", tree, { children: [{ dryrun: true }] }],
    ["to.email", z.object({ to: z.union([dryRun, z.object({ email: z.string() })]) }), { to: { email: "a" } }],
    ["__proto__", dryRun, '{"__proto__":{"dryRun":true}}'],
    ["b.dry_run", z3.object({ a: old.nullable(), b: old }), { a: null, b: { dry_run: true } }],
    ["o.dry_run", z.object({ o: dryRun.meta({ id: "shop/Options" }) }), { o: { dry_run: true } }],
    ["o.dry_run", z.object({ o: z.union([dryRun, z.looseObject({ k: z.string() })]) }), { o: { dry_run: true } }],
    [
      "o.dryRun",
      z.object({ o: z.union([z.object({}), dryRun]).transform((o) => ({ ...o, n: 1 })) }),
      { o: { dryRun: true } },
    ],
    ["anything", z.object({}), { anything: 1 }],
    ["dry_run", json(), { dry_run: true }],
    ["arguments", json(), { arguments: { dryRun: true } }],
    ["note", json({ additionalProperties: false }), { note: 1 }],
  ])("the key %s is named, and the call is neither shown nor run", async (key, schema, args) => {
    expect(await attempt(schema, args)).toEqual({ runs: [], content: expect.stringContaining(`"${key}"`) });
  });

  test.each([
    ["a loose object", z.looseObject({}), { extra: { deep: 1 } }],
    ["a catchall", z.object({ inner: z.object({}).catchall(z.number()) }), { inner: { a: 1 } }],
    ["a record", z.object({ by: z.record(z.string(), z.any()) }), { by: { x: { y: [{ z: 1 }] } } }],
    ["zod 3's passthrough", z3.object({}).passthrough(), { extra: 1 }],
    ["a JSON schema that does not forbid them", json(), { note: 1 }],
    ["a JSON schema that allows them", json({ additionalProperties: true }), { dry_run: true }],
  ])("extra keys arrive under %s", async (_kind, schema, args) => {
    expect((await attempt(schema, args)).runs).toEqual([args]);
  });

  test("approve sees exactly what the tool gets: defaults, random ones too, and transforms", async () => {
    const schema = z
      .object({ key: z.number().default(Math.random), euros: z.number() })
      .transform(({ key, euros }) => ({ key, cents: BigInt(euros * 100) }));
    expect((await attempt(schema, { euros: 5 })).runs).toEqual([{ key: expect.any(Number), cents: 500n }]);
  });

  test("so does a runnable, which parses its input again", async () => {
    const seen = [];
    const schema = z.object({ key: z.number().default(Math.random) });
    const tools = [RunnableLambda.from((args) => seen.push(args)).asTool({ name: "pay", schema })];
    await play(run, streamed, [calls(["pay"]), "done"], { tools, approve: ({ args }) => seen.push(args) > 0 });
    expect(seen).toEqual([{ key: expect.any(Number) }, seen[0]]);
  });

  test("a check that hangs is given up after toolTimeout, and the other calls run", async () => {
    const { spy, runs } = spyTool("spy", {
      schema: z.object({ n: z.int().refine((n) => n > 0 || new Promise(() => {})) }),
    });
    const script = [calls(["spy", { n: 0 }], ["spy", { n: 1 }]), "done"];
    const { results } = await play(run, streamed, script, { tools: [spy], toolTimeout: 50 });
    expect([results[0].content, runs]).toEqual([expect.stringContaining("not checked within 50 ms"), [{ n: 1 }]]);
  });

  test("a raw newline far into the arguments is shown in its place", async () => {
    const { content } = await attempt(z.looseObject({}), `{"text":"${"a".repeat(3000)}before\nafter"}`);
    expect(content).toMatch(/before[^]{0,40}after/);
  });

  test.each([
    ["no root type", { properties: { a: { type: "number" } } }],
    ["a zod union", z.union([z.object({ b: z.string() }), z.object({ a: z.number() })])],
  ])("a schema with %s is sent with an object root, and runs", async (_kind, schema) => {
    const echo = tool(({ a }) => a, { name: "echo", schema });
    const { results, fake } = await play(run, streamed, [calls(["echo", { a: 1 }]), "done"], { tools: [echo] });
    expect([fake.requests[0].tools[0].function.parameters.type, results[0].content]).toEqual(["object", "1"]);
  });
});
