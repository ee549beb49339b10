// Messages and requests as text. Users' snapshots hold this text: docs/testing.md describes it.
import {
  type ChatRequest,
  type JsonSchema,
  type WireMessage,
  type WireTool,
  findBadShape,
} from "../../deepseek/api-types.js";
import { invalidOptions, requireKnown } from "../../errors.js";
import { type Call, type Turn, normalize, normalizeAll } from "../../messages/normal.js";
import { CallNumbers } from "../../messages/pairing.js";
import { asHistory } from "../../messages/shapes.js";
import { toWire } from "../../messages/wire.js";
import {
  type Fields,
  asArray,
  asRecord,
  isExactJson,
  isRecord,
  isSameJson,
  layOutJson,
  stableJson,
} from "../../support/json.js";
import { Hider, type Mask } from "./mask.js";

export interface FormatOptions {
  /** Show each reply's reasoning. */
  reasoning?: boolean;
  /** Show each reply's token counts. */
  usage?: boolean;
  /** Print these values as placeholders: `[{ key: "createdAt" }, "uuid", /ORD-\d+/]`. */
  mask?: readonly Mask[];
}

// All free text is quoted, so no text can pass for a line of the format.
const word = (name: string) => (/^[\w-]+$/.test(name) ? name : JSON.stringify(name));
const indented = (lines: string[]) => lines.map((line) => `  ${line}`);

function labelled(label: string, text: string): string[] {
  const lines = text.split("\n").map((line) => JSON.stringify(line));
  return lines.length === 1 ? [`${label}: ${lines[0]}`] : [`${label}:`, ...indented(lines)];
}

function labelledData(label: string, json: string): string[] | undefined {
  const lines = layOutJson(json);
  return lines?.with(0, `${label}: ${lines[0]}`);
}

/** Prints the messages of one snapshot, which share the numbers of their calls and placeholders. */
export class Formatter {
  private readonly numbers = new CallNumbers();

  constructor(
    private readonly options: FormatOptions,
    readonly hider = new Hider(options.mask),
  ) {
    requireKnown("The format of messages", options, ["reasoning", "usage", "mask"]);
  }

  /** The lines of one message. */
  lines(turn: Turn): string[] {
    const { numbers, options } = this;
    const hide = <T>(value: T) => this.hider.hide(value, { inReply: turn.role === "assistant" });
    const isResult = turn.role === "tool";
    const name = turn.name || (isResult && numbers.calls.get(turn.callId)?.name);
    const marks = [
      isResult && numbers.label(turn.callId),
      name && word(hide(name)),
      isResult && turn.failed && "(error)",
    ];
    const heading = [word(turn.role), ...marks].filter(Boolean).join(" ");
    const isSilent = turn.parts || (turn.text === "" && turn.calls.length > 0);
    const text = isSilent ? "" : hide(turn.text);
    const data = isResult && isExactJson(turn.text) ? labelledData(heading, text) : undefined;
    const describeCall = ({ name, args, error }: Call) =>
      `${word(name)}(${error === undefined ? "" : "unusable "}${stableJson(hide(args))})`;
    const { usage, refusal } = turn;
    const served = turn.extras?.server_tool_calls;
    const details = [
      ...(turn.parts ?? []).map((part) => `part ${stableJson(hide(part))}`),
      ...(options.reasoning && turn.reasoning ? labelled("reasoning", hide(turn.reasoning)) : []),
      ...turn.calls.map((call) => `call ${numbers.add(call)} ${describeCall(call)}`),
      // These come last, so that their placeholders do not change the numbers in the lines above.
      ...(refusal ? labelled("refusal", hide(refusal)) : []),
      ...asArray(served).flatMap(
        (step) => labelledData("server", JSON.stringify(hide(step))) ?? `server: ${stableJson(hide(step))}`,
      ),
      ...(options.usage && usage ? [`usage: ${usage.input_tokens} in, ${usage.output_tokens} out`] : []),
    ];
    return [...(isSilent ? [`${heading}:`] : (data ?? labelled(heading, text))), ...indented(details)];
  }

  /** One text for each message. */
  each(messages: unknown): string[] {
    const turns = normalizeAll(asHistory(messages));
    this.hider.learnFrom(turns);
    return turns.map((turn) => this.lines(turn).join("\n"));
  }
}

/** A history as text that is the same across runs, loops, providers and LangChain versions. */
export const formatMessages = (messages: readonly unknown[], options: FormatOptions = {}) =>
  new Formatter(options).each(messages).join("\n");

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
