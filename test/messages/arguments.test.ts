import fc from "fast-check";
import { findJsonFault, parseArguments } from "../../src/messages/arguments.js";
import { seeded } from "../seeded.js";

test.each([
  "0.1",
  "-0",
  "1.50",
  "9007199254740991",
  "6.022e23",
  "1E+2",
  "0e5",
  "0.30000000000000004",
  "1.000000000000000000",
  '"9007199254740993"',
  '"\\\\"',
  '"\\":[{"',
])("%s is kept", (value) =>
  expect(parseArguments(`{"a":${value},"b":{"a":1}}`)).toEqual({ args: { a: JSON.parse(value), b: { a: 1 } } }),
);

test("what a checkpoint would revive as a class is refused, and a mere key named lc is not", () => {
  expect(parseArguments('{"v":{"lc":1,"type":"constructor","id":["x"],"kwargs":{}}}').error).toContain(
    "stored objects",
  );
  expect(parseArguments('{"lc":1,"type":"page"}').error).toBeUndefined();
});

test("a whole number is accepted exactly when it is safe", () => {
  fc.assert(
    fc.property(fc.bigInt(-(2n ** 55n), 2n ** 55n), (n) => {
      expect(parseArguments(`{"n":${n}}`).error === undefined).toBe(Number.isSafeInteger(Number(n)));
    }),
    seeded(300),
  );
});

test("any object is read back as it was written, and no beginning of it is accepted", () => {
  const leaf = fc.oneof(
    fc.string({ unit: "binary" }),
    fc.constantFrom('"', "\\", '\\"'),
    fc.double({ min: 1e-9, max: 1e15, noNaN: true }),
  );
  fc.assert(
    fc.property(fc.dictionary(fc.string(), fc.oneof(leaf, fc.array(leaf))), fc.nat(), (args, point) => {
      const text = JSON.stringify(args);
      expect(parseArguments(text)).toEqual({ args });
      expect(parseArguments(text.slice(0, 1 + (point % (text.length - 1)))).error).toBeDefined();
    }),
    seeded(300),
  );
});

test("the fault of damaged JSON is found where the engine's parser stops", () => {
  const damage = fc.constantFrom("\n", '"', "\\", ",", "}", "]", "x", "");
  fc.assert(
    fc.property(fc.json({ maxDepth: 3 }), fc.nat(), damage, (json, point, mark) => {
      expect(findJsonFault(json)).toBe(json.length);
      const at = point % json.length;
      const text = json.slice(0, at) + mark + json.slice(at + 1);
      try {
        JSON.parse(text);
      } catch ({ message }) {
        // We stop at the start of a bad word, number or escape.
        const engine = Number(/position (\d+)/.exec(message)?.[1] ?? findJsonFault(text));
        expect(Math.abs(findJsonFault(text) - engine)).toBeLessThanOrEqual(5);
      }
    }),
    seeded(300),
  );
});
