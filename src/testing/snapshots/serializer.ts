import { type Turn, normalize, normalizeAll } from "../../messages/normal.js";
import { isLangChainMessage } from "../../messages/shapes.js";
import { type Fields, asArray, asRecord, isError, isPlainObject, isRecord, kindOf } from "../../support/json.js";
import { constructorFields } from "../../upstream.js";
import { type FormatOptions, Formatter } from "./format.js";

interface Config {
  indent: string;
  escapeString?: boolean;
}

/** The part of pretty-format's plugin interface that Jest and Vitest share. */
export interface MessageSerializer {
  test(value: unknown): boolean;
  serialize(
    value: unknown,
    config: Config,
    indentation: string,
    depth?: number,
    refs?: unknown[],
    printer?: (value: unknown, config: never, indentation: string, depth: number, refs: unknown[]) => string,
  ): string;
}

const isMessage = (value: unknown) => isLangChainMessage(value) || isMessageCopy(value);

const isHistory = (value: unknown): value is unknown[] =>
  Array.isArray(value) && isMessage(value[0]) && value.every(isMessage);

/** What Jest prints of a value that has no parts, without its quotes or brackets. */
function textOf(value: unknown): string {
  if (typeof value === "string" || typeof value === "number" || typeof value === "bigint") return String(value);
  if (isError(value)) return Error.prototype.toString.call(value);
  return kindOf(value) === "Date" ? ((value as Date).toJSON() ?? "") : "";
}

export function createMessageSerializer(options: FormatOptions = {}): MessageSerializer {
  // One config object is one snapshot. Its messages share numbers wherever they stand in it.
  const formatters = new WeakMap<object, Formatter>();
  const idle = new Formatter(options);
  /** While Jest prints the inside of an object: that snapshot's formatter, which knows the values in its messages. */
  let active = idle;
  const opened = new WeakSet<object>();
  const mustOpen = (value: unknown): value is Fields =>
    idle.hider.masks.dependsOnPlace &&
    isPlainObject(value) &&
    !opened.has(value) &&
    Object.keys(value).some((key) => idle.hider.masks.hasKey(key) || isHistory(value[key]));

  return {
    test(value) {
      // A run's `answer` repeats what its messages say, so a mask has to reach it too.
      const text = textOf(value);
      if (text) return active.hider.masksPartOf(text);
      return isMessage(value) || isHistory(value) || mustOpen(value);
    },
    serialize(value, config, indentation, depth = 0, refs = [], printer = String) {
      const formatter = formatters.get(config) ?? new Formatter(options);
      formatters.set(config, formatter);
      if (textOf(value)) {
        const text = String(
          formatter.hider.hide(typeof value === "number" ? value : textOf(value), {
            inReply: typeof value === "string",
          }),
        );
        if (typeof value === "object") return isError(value) ? `[${text}]` : text;
        return `"${config.escapeString ? text.replace(/["\\]/g, "\\$&") : text}"`;
      }
      const histories = isMessage(value)
        ? [[value]]
        : (isHistory(value) ? [value] : Object.values(value as Fields)).filter(isHistory);
      formatter.hider.learnFrom(normalizeAll(histories.flat().filter(isLangChainMessage)));
      if (!isMessage(value) && mustOpen(value)) {
        if (refs.includes(value)) return "[Circular]";
        const copy = { ...value };
        for (const key in copy) if (idle.hider.masks.hasKey(key)) copy[key] = "<masked>";
        opened.add(copy);
        const outer = active;
        active = formatter;
        try {
          return printer(copy, config as never, indentation, depth, [...refs, value]);
        } finally {
          active = outer;
        }
      }
      const format = (turn: Turn) => formatter.lines(turn);
      const print = (matcher: unknown) => printer(matcher, config as never, "", depth, refs);
      const lines = [value]
        .flat()
        .flatMap((message, index) =>
          !isLangChainMessage(message) && isMessageCopy(message)
            ? linesOfCopy(message, format, print)
            : format(normalize(message, index)),
        );
      // Jest prints with no indent to find the changed lines, so all of ours must come from its config.
      const body = lines.map((line) => `${indentation}${`  ${line}`.replace(/ {2}/gy, config.indent)}\n`).join("");
      return Array.isArray(value) ? `Messages [\n${body}${indentation}]` : `Message {\n${body}${indentation}}`;
    },
  };
}

export const messageSerializer = /* @__PURE__ */ createMessageSerializer();

// With property matchers, as in toMatchSnapshot({ id: expect.any(String) }), Jest does not print the
// message. It prints a plain copy of it, in which the matchers stand in place of the values.

const isMessageCopy = (value: unknown): value is Fields =>
  isRecord(value) && typeof value.type === "string" && asArray(value.lc_namespace).at(-1) === "messages";

const isMatcher = (value: unknown) => asRecord(value).$$typeof === Symbol.for("jest.asymmetricMatcher");

// A matcher goes through the format as a string that no mask matches: one character for private use.
const FIRST_TOKEN = 0x10_00_00;
const TOKEN = /[\u{100000}-\u{10fffd}]/gu;
/** The quotes around a token that stands alone, and the empty arguments of a call that is one. */
const WRAPPING = /"([\u{100000}-\u{10fffd}])"(?:\((?:\{\}|unusable "")\))?/gu;

/** The lines of such a copy, with each matcher as `print` writes it, such as `Any<String>`. */
function linesOfCopy(copy: Fields, format: (turn: Turn) => string[], print: (matcher: unknown) => string) {
  const printed = new Map<string, string>();
  const withTokens = (value: unknown): unknown => {
    if (Array.isArray(value)) return value.map(withTokens);
    if (!isRecord(value) || "toJSON" in value) return value;
    if (!isMatcher(value)) return Object.fromEntries(Object.entries(value).map(([key, v]) => [key, withTokens(v)]));
    const token = String.fromCodePoint(FIRST_TOKEN + printed.size);
    printed.set(token, print(value).replace(/\n\s*/g, " "));
    return token;
  };

  // Ids print as numbers anyway. The true ones keep each result joined to its call.
  const original = asRecord(constructorFields(copy));
  const trueId = (given: unknown, kept: unknown) => (isMatcher(given) ? kept : given);
  const callsIn = (list: string) =>
    [copy[list] ?? []].flat().map((call, index) => {
      const kept = asRecord(asArray(original[list])[index]);
      if (isMatcher(call)) return { id: kept.id, name: call };
      return { ...asRecord(call), id: trueId(asRecord(call).id, kept.id) };
    });
  const { content, name, usage_metadata: usage } = copy;
  const extra = asRecord(copy.additional_kwargs);
  const shown = withTokens({
    content,
    name,
    tool_calls: callsIn("tool_calls"),
    invalid_tool_calls: callsIn("invalid_tool_calls"),
    usage_metadata: usage,
  }) as Fields;
  shown.additional_kwargs = { ...extra, reasoning_content: withTokens(extra.reasoning_content) };
  const turn = normalize({ ...copy, ...shown, tool_call_id: trueId(copy.tool_call_id, original.tool_call_id) });
  if (isMatcher(usage)) turn.usage = undefined;
  // A token is not JSON, yet the call that it stands in may be a good one.
  const usable = new Set(asArray(shown.tool_calls).map((call) => asRecord(call).args));
  for (const call of turn.calls) if (usable.has(call.args)) call.error = undefined;
  return format(turn).map((line) =>
    line
      .replace(WRAPPING, (whole, token: string) => (printed.has(token) ? token : whole))
      .replace(TOKEN, (token) => printed.get(token) ?? token),
  );
}
