// A key that a schema strips or does not know has no effect, and nobody is told. These find such a key and name it.
import { toJsonSchema } from "@langchain/core/utils/json_schema";
import {
  type InteropZodType,
  interopSafeParseAsync,
  interopZodTransformInputSchema,
} from "@langchain/core/utils/types";
import { distance } from "fastest-levenshtein";
import { type Fields, asArray, asRecord, asString, excerpt, isPlainObject, isRecord } from "../support/json.js";

/** One object of the given value, beside what the schema says and made of it. */
interface Place {
  given: Fields;
  parsed: unknown;
  /** How many object schemas may apply here, and all keys that they declare. */
  shapes: number;
  declared: string[];
  /** One of them explicitly allows extra keys. */
  isOpen: boolean;
}
type IsStray = (key: string, place: Place) => boolean;

/** Names a key that a zod schema left out of `parsed`. */
export async function findStrippedKey(schema: InteropZodType, given: unknown, parsed: unknown) {
  if (holdsEveryKey(given, parsed)) return undefined;
  // A transform may rename keys, so look at what it was given. LangChain takes most transforms off, not all.
  const { data: plain = parsed } = await interopSafeParseAsync(interopZodTransformInputSchema(schema, true), given);
  return findStray(describe(schema), given, plain, (key, { given, parsed, shapes, declared, isOpen }) => {
    if (Object.hasOwn(asRecord(parsed), key)) return false;
    const isUntransformed =
      isPlainObject(parsed) && Object.keys(parsed).every((own) => declared.includes(own) || own in given);
    // A union keeps the keys of one branch.
    if (declared.includes(key)) return shapes > 1 && isUntransformed;
    return isUntransformed || (shapes > 0 && !isOpen);
  });
}

/** Names a key that a JSON schema lets through but does not declare: any if `isStrict`, else a typo of a declared one. */
export const findUndeclaredKey = (schema: Fields, given: Fields, isStrict: boolean) =>
  findStray(schema, given, given, (key, { given, declared, isOpen }) => {
    if (isOpen || declared.length === 0 || declared.includes(key)) return false;
    const absent = declared.filter((name) => !(name in given));
    const wrapsThem = key === "arguments" && absent.some((name) => name in asRecord(given[key]));
    return isStrict || wrapsThem || nearestName(key, absent).isClose;
  });

const hasKeys = (value: unknown): value is Fields => Array.isArray(value) || isPlainObject(value);

function holdsEveryKey(given: unknown, parsed: unknown): boolean {
  if (given === parsed || !hasKeys(given)) return true;
  return (
    hasKeys(parsed) &&
    Object.keys(given).every((key) => Object.hasOwn(parsed, key) && holdsEveryKey(given[key], parsed[key]))
  );
}

function describe(schema: InteropZodType): Fields {
  try {
    return toJsonSchema(schema) as Fields;
  } catch {
    // It has no JSON form, as a union of transforms has none.
    return {};
  }
}

function resolve(root: Fields, reference: string): unknown {
  const [, ...path] = reference.split("/").map((step) => step.replaceAll("~1", "/").replaceAll("~0", "~"));
  const inside = (node: unknown, key = "") => (Object(node) as Fields)[key];
  // Zod does not escape a slash in the name of a definition.
  return path.reduce<unknown>(inside, root) ?? inside(root[path[0] ?? ""], path.slice(1).join("/"));
}

/** Every schema that may apply in one place, through references, unions and intersections. */
function alternatives(root: Fields, schemas: unknown[]): Fields[] {
  const found = new Set(schemas.filter(isRecord));
  for (const { $ref, anyOf, oneOf, allOf, then, else: otherwise } of found) {
    const referred = $ref && resolve(root, asString($ref));
    for (const each of [referred, then, otherwise, anyOf, oneOf, allOf].flat()) if (isRecord(each)) found.add(each);
  }
  return [...found];
}

function findStray(root: Fields, value: unknown, result: unknown, isStray: IsStray): string | undefined {
  const waiting = [{ schemas: [root] as unknown[], given: value, parsed: result, path: "" }];
  for (const { schemas, given, parsed, path } of waiting) {
    if (!hasKeys(given)) continue;
    const all = alternatives(root, schemas);
    if (Array.isArray(given)) {
      for (const [index, item] of given.entries()) {
        if (!hasKeys(item)) continue;
        const inner = all.map(({ items, prefixItems = items }) => asArray(prefixItems)[index] ?? items);
        waiting.push({ schemas: inner, given: item, parsed: asArray(parsed)[index], path: `${path}[${index}]` });
      }
      continue;
    }
    const shapes = all.map(({ properties }) => properties).filter(isRecord);
    const declared = [...new Set(shapes.flatMap(Object.keys))];
    const extras = all.flatMap((each) => [
      each.additionalProperties,
      ...Object.values(asRecord(each.patternProperties)),
    ]);
    const place = { given, parsed, shapes: shapes.length, declared, isOpen: extras.some(Boolean) };
    for (const key of Object.keys(given)) {
      const name = path ? `${path}.${key}` : key;
      if (isStray(key, place)) {
        const why = declared.includes(key) ? "does not go with the other keys" : "is not in the schema";
        return `The key "${excerpt(name, 200)}" ${why}. The keys are: ${declared.join(", ") || "none"}.`;
      }
      const inner = declared.includes(key) ? shapes.map((shape) => shape[key]) : extras;
      waiting.push({ schemas: inner, given: given[key], parsed: asRecord(parsed)[key], path: name });
    }
  }
  return undefined;
}

const simplify = (name: string) =>
  name
    .slice(0, 200)
    .toLowerCase()
    .replace(/[\s_-]/g, "");

/** The name among `names` that `given` is most likely a typo for, and whether it is close enough to be one. */
export function nearestName(given: string, names: readonly string[]): { name: string | undefined; isClose: boolean } {
  const typed = simplify(given);
  let best = { name: undefined as string | undefined, edits: Infinity };
  for (const name of names) {
    const known = simplify(name);
    // "systemPrompt" is nearer to "system" than its count of edits says.
    const holdsOther = typed !== known && (typed.includes(known) || known.includes(typed));
    const edits = Math.min(distance(typed, known), holdsOther ? 2.5 : Infinity);
    if (edits < best.edits) best = { name, edits };
  }
  return { name: best.name, isClose: best.edits <= Math.min(2, typed.length / 4) };
}
