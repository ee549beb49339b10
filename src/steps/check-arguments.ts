import { Validator, toJsonSchema } from "@langchain/core/utils/json_schema";
import { interopParseAsync, isInteropZodError, isInteropZodSchema } from "@langchain/core/utils/types";
import { z } from "zod/v4";
import { type Fields, asArray, asRecord, asString, copyJson, excerpt, isRecord } from "../support/json.js";
import { nearestName } from "./nearest-name.js";
import { type Tool, isFromServer } from "./tools.js";

// LangChain's own words, which users' snapshots hold.
const MISMATCH = "Received tool input did not match expected schema";

/** The arguments that the tool will get, or what the model is told instead. No key is ever stripped. */
export async function checkArguments(tool: Tool, given: Fields): Promise<{ args: unknown } | { refusal: string }> {
  // A tool that changes its arguments must not change the history.
  let args: unknown = copyJson(given);
  const isZod = isInteropZodSchema(tool.schema);
  try {
    if (isInteropZodSchema(tool.schema)) args = await interopParseAsync(tool.schema, args);
    else {
      const { errors } = new Validator(tool.schema as object).validate(args);
      const details = errors.map(({ keywordLocation, error }) => `${keywordLocation}: ${error}`).join("\n");
      if (details) return { refusal: `${MISMATCH}\nDetails: ${details}` };
    }
  } catch (error) {
    return { refusal: isInteropZodError(error) ? `${MISMATCH}\n\n${z.prettifyError(error as z.ZodError)}` : MISMATCH };
  }

  const root = describe(tool);
  const rules = { keepsAll: !isZod, isStrict: isZod || isFromServer(tool) };
  const stray = root && findStrayKey({ root, ...rules }, [root], given, args, "");
  return stray ? { refusal: `The call was not run. ${stray}` } : { args };
}

/** Undefined for a schema that has no JSON form, such as a union of transforms. */
function describe({ schema }: Tool): Fields | undefined {
  try {
    return toJsonSchema(schema) as Fields;
  } catch {
    return undefined;
  }
}

interface Search {
  root: Fields;
  /** A JSON schema only checks, so its tool gets every key. Zod leaves out those that it does not know. */
  keepsAll: boolean;
  /** An undeclared key has no effect: zod strips it, here or on an MCP server. */
  isStrict: boolean;
}

/** Every schema that may apply in this place, through references, unions and intersections. */
function alternatives(root: Fields, schemas: unknown[]): Fields[] {
  const found = new Set(schemas.filter(isRecord));
  for (const { $ref, anyOf, oneOf, allOf, then, else: otherwise } of found) {
    const path = asString($ref).split("/").slice(1);
    const referred = $ref && path.reduce<unknown>((node, key) => asRecord(node)[key], root);
    for (const each of [referred, then, otherwise, anyOf, oneOf, allOf].flat()) if (isRecord(each)) found.add(each);
  }
  return [...found];
}

/** Names the first key of `given` that the tool would not see, or would see and not know. */
function findStrayKey(
  search: Search,
  schemas: unknown[],
  given: unknown,
  parsed: unknown,
  path: string,
): string | undefined {
  if (typeof given !== "object" || given === null) return undefined;
  const all = alternatives(search.root, schemas);
  if (Array.isArray(given)) {
    for (const [index, item] of given.entries()) {
      if (typeof item !== "object") continue;
      const inner = all.map(({ items, prefixItems = items }) => asArray(prefixItems)[index] ?? items);
      const stray = findStrayKey(search, inner, item, asArray(parsed)[index], `${path}[${index}]`);
      if (stray) return stray;
    }
    return undefined;
  }

  const shapes = all.map(({ properties }) => properties).filter(isRecord);
  const declared = shapes.flatMap(Object.keys);
  const extras = all.flatMap((each) => [each.additionalProperties, ...Object.values(asRecord(each.patternProperties))]);
  const kept = asRecord(parsed);
  const isStray = (key: string, value: unknown) => {
    if (!search.keepsAll && Object.hasOwn(kept, key)) return false;
    // A union keeps the keys of one branch. A transform, which makes keys of its own, may use any.
    if (declared.includes(key)) {
      return (
        shapes.length > 1 &&
        isRecord(parsed) &&
        !(key in kept) &&
        Object.keys(kept).every((own) => declared.includes(own))
      );
    }
    if (shapes.length === 0 || extras.some(Boolean)) return false;
    if (search.isStrict) return !search.keepsAll || declared.length > 0;
    // The schema says nothing of extra keys, which allows them. A slip for a declared key is not extra.
    const absent = declared.filter((name) => !(name in given));
    return nearestName(key, absent).isClose || absent.some((name) => key === "arguments" && name in asRecord(value));
  };

  for (const [key, value] of Object.entries(given)) {
    const place = path ? `${path}.${key}` : key;
    if (isStray(key, value)) {
      const why = declared.includes(key) ? "does not go with the other keys" : "is not in the tool's schema";
      return `The key "${excerpt(place, 200)}" ${why}. The keys are: ${[...new Set(declared)].join(", ") || "none"}.`;
    }
    const inner = declared.includes(key) ? shapes.map((shape) => shape[key]) : extras;
    const stray = findStrayKey(search, inner, value, kept[key], place);
    if (stray) return stray;
  }
  return undefined;
}
