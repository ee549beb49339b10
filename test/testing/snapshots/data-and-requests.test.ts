import { AIMessage } from "@langchain/core/messages";
import { tool } from "@langchain/core/tools";
import { runManual } from "deepseek-tool-loop";
import { formatMessages, formatRequest } from "deepseek-tool-loop/testing";
import fc from "fast-check";
import { z } from "zod";
import { serve } from "../../helpers.js";
import { seeded } from "../../seeded.js";

const printResult = (content) => formatMessages([{ role: "tool", tool_call_id: "a", content }]);
const canonical = (value) =>
  JSON.stringify(value, (_, each) =>
    each && typeof each === "object" && !Array.isArray(each)
      ? Object.fromEntries(Object.entries(each).toSorted(([a], [b]) => (a < b ? -1 : 1)))
      : each,
  );

/** Among many small values, no two that differ may print alike. */
function expectNoTwins(values, print, runs) {
  const seen = new Map();
  fc.assert(
    fc.property(values, (value) => {
      const text = print(value);
      expect(seen.get(text) ?? canonical(value)).toBe(canonical(value));
      seen.set(text, canonical(value));
    }),
    seeded(runs),
  );
  expect(seen.size).toBeGreaterThan(runs / 10);
}

describe("a JSON result", () => {
  test("prints one key a line when it is long, so a changed status is one changed line", () => {
    const lines = (status) => printResult(JSON.stringify({ id: "A-17", status, note: "n".repeat(70) })).split("\n");
    expect(lines("open").filter((line) => !lines("paid").includes(line))).toEqual(['  "status": "open",']);
  });

  test.each([
    '{ "a": 1 }',
    '{"a":1,"a":2}',
    '{"a":1.0}',
    '{"id":12345678901234567890}',
    '{"b":1,"2":2}',
    '["\\u0041"]',
    "6",
  ])("%s does not survive parsing as an object or an array, and prints as text", (text) =>
    expect(printResult(text)).toBe(`tool #1: ${JSON.stringify(text)}`),
  );

  test("can be read back from its lines", () => {
    fc.assert(
      fc.property(fc.jsonValue(), (value) => {
        const text = JSON.stringify([value]);
        expect(JSON.stringify(JSON.parse(printResult(text).slice("tool #1: ".length)))).toBe(text);
      }),
      seeded(300),
    );
  });
});

test("a refusal and the calls that the server ran are shown", () => {
  const search = { type: "web_search", query: "weather" };
  const reply = new AIMessage({ content: "", additional_kwargs: { refusal: "No.", server_tool_calls: [search] } });
  expect(formatMessages([reply])).toBe(
    'assistant: ""\n  refusal: "No."\n  server: {"type": "web_search", "query": "weather"}',
  );
});

test("different conversations never print alike", () => {
  const text = fc.constantFrom(
    "",
    "a",
    '"a"',
    "a\nb",
    "[]",
    "[ ]",
    '["a"]',
    '"[]"',
    '{"a":1}',
    '{"a": 1}',
    "{\n}",
    "{}",
  );
  const message = fc.oneof(
    fc.record({ role: fc.constantFrom("user", "assistant"), content: text }),
    fc.record({ role: fc.constant("tool"), tool_call_id: fc.constant("a"), content: text }),
  );
  expectNoTwins(fc.array(message, { minLength: 1, maxLength: 3 }), formatMessages, 3000);
});

describe("formatRequest", () => {
  test("shows five ordinary tools with their descriptions and limits in under 45 lines", async () => {
    const id = z.string().describe("The invoice's number");
    const schemas = {
      find_invoice: { id },
      list_invoices: { status: z.enum(["open", "paid"]).optional(), limit: z.int().min(1).max(50) },
      refund: { id, cents: z.int().positive(), reason: z.string().max(200) },
      send_receipt: { id, to: z.array(z.string()).min(1) },
      set_address: { address: z.object({ street: z.string(), city: z.string(), zip: z.string().regex(/^\d{6}$/) }) },
    };
    const tools = Object.entries(schemas).map(([name, shape]) =>
      tool(() => "", { name, description: `Use it to ${name}.`, schema: z.object(shape) }),
    );
    const { model, fake } = await serve(["Hello."]);
    await runManual({ model, tools, system: "Be brief.", messages: "Hi" });
    expect(formatRequest(fake.requests[0]).split("\n").length).toBeLessThan(45);
    expect(formatRequest(fake.requests[0])).toMatchSnapshot();
  });

  test("never prints two different schemas alike", () => {
    const keywords = (inner) => ({
      type: fc.constantFrom("object", "array", "string", "integer", "int", ["string", "null"]),
      description: fc.constantFrom("", "a"),
      required: fc.constantFrom([], ["a"], ["b"], ["a", "a"]),
      additionalProperties: fc.boolean(),
      enum: fc.constantFrom([], ["a"]),
      minimum: fc.constantFrom(0, Number.MIN_SAFE_INTEGER),
      exclusiveMinimum: fc.constant(0),
      maximum: fc.constantFrom(0, Number.MAX_SAFE_INTEGER),
      ...(inner && { items: inner, properties: fc.dictionary(fc.constantFrom("a", "a?", "(each)"), inner) }),
    });
    const few = (inner) => {
      const all = keywords(inner);
      return fc
        .subarray(Object.keys(all).slice(1), { maxLength: 2 })
        .chain((keys) => fc.record(Object.fromEntries(["type", ...keys].map((key) => [key, all[key]]))));
    };
    const print = (parameters) =>
      formatRequest({ messages: [], tools: [{ type: "function", function: { name: "f", parameters } }] });
    expectNoTwins(few(few()), print, 4000);
  });

  test("never prints two different settings, tools or messages alike", () => {
    const some = (fields) => fc.record(fields, { requiredKeys: [] });
    const small = fc.constantFrom("", "a", null);
    const definition = some({
      description: fc.constantFrom("", "a"),
      strict: fc.boolean(),
      parameters: fc.constant({}),
    });
    const tools = fc.array(
      definition.map((each) => ({ type: "function", function: { name: "f", ...each } })),
      { maxLength: 1 },
    );
    const message = some({
      content: small,
      reasoning_content: small,
      name: fc.constantFrom("", "a"),
      prefix: fc.boolean(),
    });
    const request = fc
      .tuple(some({ temperature: fc.constantFrom(0, "0", null), tools }), message)
      .map(([settings, each]) => ({ ...settings, messages: [{ role: "assistant", ...each }] }));
    expectNoTwins(request, formatRequest, 4000);
  });

  test("refuses what is not a request", () => expect(() => formatRequest([])).toThrow("fake.requests[0]"));
});
