// A request as text. Users' snapshots hold this text: docs/testing.md describes it.
import {
  type ChatRequest,
  type JsonSchema,
  type WireMessage,
  type WireTool,
  findBadShape,
} from "../../deepseek/api-types.js";
import { invalidOptions } from "../../errors.js";
import { normalize } from "../../messages/normal.js";
import { toWire } from "../../messages/wire.js";
import { type Fields, asArray, asRecord, isRecord, isSameJson, stableJson } from "../../support/json.js";
import { type FormatOptions, Formatter, indented, word } from "./format.js";

/** All that a request tells the model, as short text: its settings, its tools, and its messages with their reasoning. */
export function formatRequest(request: object, options: FormatOptions = {}): string {
  if (!isRecord(request) || !Array.isArray(request.messages) || findBadShape(request)) {
    throw invalidOptions("formatRequest takes the body of one request, such as fake.requests[0].");
  }
  const { messages, tools, ...settings } = request as ChatRequest;
  const { reasoning = true } = options;
  const formatter = new Formatter({ ...options, reasoning });
  const hide = <T>(value: T) => formatter.hider.hide(value);
  const keys = Object.keys(settings).filter((key) => settings[key] !== undefined);
  const head = [
    ...keys.toSorted().map((key) => `${word(key)}: ${stableJson(hide({ [key]: settings[key] })[key])}`),
    ...(tools ? [tools.length > 0 ? "tools:" : "tools: []"] : []),
  ];
  const texts = formatter.each(messages);
  const names = new Map(messages.flatMap((message) => normalize(message).calls.map(({ id, name }) => [id, name])));
  const conversation = messages.flatMap((message, index) => {
    const others = unprintedFields(message, names.get(message.tool_call_id ?? ""), reasoning);
    return [...texts[index]!.split("\n"), ...(others ? [`  fields ${stableJson(hide(others))}`] : [])];
  });
  return [
    ...head,
    ...indented((tools ?? []).flatMap((tool) => toolLines(hide(tool)))),
    "messages:",
    ...indented(conversation),
  ].join("\n");
}

/** The fields of a message that its lines do not show, or that are not written as SafeChatDeepSeek writes them. */
function unprintedFields(
  message: WireMessage,
  callName: string | undefined,
  showsReasoning: boolean,
): Fields | undefined {
  const turn = normalize(message);
  const usual: Fields = { ...toWire({ ...turn, extras: undefined, textParts: undefined, refusal: undefined }, true) };
  if (turn.role === "tool") usual.name ??= callName;
  if (turn.parts) usual.content = turn.parts;
  const given: Fields = { ...message };
  const hidden = ["server_tool_calls", ...(showsReasoning ? [] : ["reasoning_content", "reasoning"])];
  const keys = Object.keys({ ...usual, ...given }).filter(
    (key) => !hidden.includes(key) && !isSameJson(given[key], usual[key]),
  );
  const withoutIds = (calls: unknown) => asArray(calls).map((call) => ({ ...asRecord(call), id: undefined }));
  const valueOf = (key: string) =>
    !(key in given) ? "(absent)" : key === "tool_calls" ? withoutIds(given[key]) : given[key];
  return keys.length > 0 ? Object.fromEntries(keys.map((key) => [key, valueOf(key)])) : undefined;
}

/** What zod writes into every tool's schema. It is shown only where a schema differs. */
const USUAL_DIALECT = "https://json-schema.org/draft/2020-12/schema";

const hasKeys = (fields: Fields) => Object.values(fields).some((value) => value !== undefined);
const joined = (...parts: unknown[]) => parts.filter(Boolean).join(" ");

function toolLines({ function: definition, ...tool }: WireTool): string[] {
  if (tool.type !== "function" || !isRecord(definition as unknown))
    return [stableJson({ ...tool, function: definition })];
  const { name, description, parameters, ...others } = definition!;
  const rest = { ...others, tool: Object.keys(tool).length > 1 ? tool : undefined };
  const heading = joined(
    word(name),
    description !== undefined && JSON.stringify(description),
    hasKeys(rest) && stableJson(rest),
  );
  if (parameters === undefined) return [`${heading} (no parameters)`];
  const { $schema = "(absent)" } = asRecord(parameters);
  const root = isRecord(parameters)
    ? { ...parameters, $schema: $schema === USUAL_DIALECT ? undefined : $schema }
    : parameters;
  const [first, ...keyLines] = schemaLines("arguments", root);
  return [heading, ...(first === "arguments: object" ? [] : [`  ${first}`]), ...keyLines];
}

/** `name?: type {other keywords} "description"`, and a line below it for each key or for the items. */
function schemaLines(label: string, schema: JsonSchema): string[] {
  if (!isRecord(schema)) return [`${label}: = ${stableJson(schema)}`];
  const rest: JsonSchema = { ...schema };
  /** Takes a keyword out of `rest` if the short form says all of it. */
  const take = (key: string, isSaid: boolean) => isSaid && delete rest[key];
  const { type, description, properties, required, items, minimum, maximum } = schema;
  let shown = take("type", typeof type === "string" && /^[a-z]{4,}$/.test(type)) ? String(type) : "";
  let inner: string[] = [];
  const isLimited = (...keywords: string[]) => keywords.some((keyword) => keyword in schema);
  if (shown === "object" && take("properties", isRecord(properties))) {
    const needed = Object.keys(properties!).filter((key) => asArray(required).includes(key));
    take("required", needed.length > 0 && isSameJson(required, needed));
    if (!take("additionalProperties", schema.additionalProperties === false)) shown = "open object";
    inner = Object.entries(properties!).flatMap(([key, each]) =>
      schemaLines(word(key) + (needed.includes(key) ? "" : "?"), each),
    );
  } else if (shown === "object") shown = "any object";
  else if (shown === "array" && take("items", isRecord(items))) inner = schemaLines("(each)", items!);
  else if (shown === "string" && take("enum", asArray(schema.enum).length > 0)) {
    shown = `one of ${stableJson(schema.enum)}`;
  } else if (
    shown === "integer" &&
    isLimited("minimum", "exclusiveMinimum") &&
    isLimited("maximum", "exclusiveMaximum")
  ) {
    // zod limits every integer on both sides, by default to the safe range.
    take("minimum", minimum === Number.MIN_SAFE_INTEGER && !("exclusiveMinimum" in schema));
    take("maximum", maximum === Number.MAX_SAFE_INTEGER && !("exclusiveMaximum" in schema));
    shown = "int";
  }
  const said = take("description", typeof description === "string") && JSON.stringify(description);
  return [joined(`${label}:`, shown, hasKeys(rest) && stableJson(rest), said), ...indented(inner)];
}
