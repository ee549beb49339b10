// With property matchers, as in toMatchSnapshot({ id: expect.any(String) }), Jest does not print the
// message. It prints a plain copy of it, in which the matchers stand in place of the values.
import { type Turn, normalize } from "../messages/normal.js";
import { constructorFields } from "../private-apis/messages.js";
import { type Fields, asArray, asRecord, isRecord } from "../support/json.js";

export const isMessageCopy = (value: unknown): value is Fields =>
  isRecord(value) && typeof value.type === "string" && asArray(value.lc_namespace).at(-1) === "messages";

const isMatcher = (value: unknown) => asRecord(value).$$typeof === Symbol.for("jest.asymmetricMatcher");

// A matcher goes through the format as a string that no mask matches: one character for private use.
const FIRST_TOKEN = 0x10_00_00;
const TOKEN = /[\u{100000}-\u{10fffd}]/gu;
/** The quotes around a token that stands alone, and the empty arguments of a call that is one. */
const WRAPPING = /"([\u{100000}-\u{10fffd}])"(?:\((?:\{\}|unusable "")\))?/gu;

/** The lines of such a copy, with each matcher as `print` writes it, such as `Any<String>`. */
export function linesOfCopy(copy: Fields, format: (turn: Turn) => string[], print: (matcher: unknown) => string) {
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
