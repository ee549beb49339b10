// The user plays the model: they read each request, and answer it with calls or with text.
import { type WireTool, functionsOf } from "../deepseek/api-types.js";
import { printable } from "../display/transcript.js";
import { isRecord, tryParse } from "../support/json.js";
import { type FakeRequest, type Responder, type ScriptedCall, refuse } from "../testing/fake-server/script.js";

const ENGLISH = {
  request: (number: number) => `Request ${number}. You are the model, and this is all that you are sent:`,
  earlier: (count: number) => `(all ${count} from before, again)`,
  how: (example: string) => `Ask for a tool, as in ${example}, or type your answer to the user.`,
  more: "Ask for another tool, or press Enter to send.",
  unreadable: (example: string) => `That call cannot be read. Write it as ${example}, with text in quotes.`,
  ended: "Standard input ended before you gave an answer.",
};
const CHINESE: typeof ENGLISH = {
  request: (number) => `第 ${number} 次请求。你来当模型，你收到的只有这些：`,
  earlier: (count) => `（前面的 ${count} 条消息，原样再发一次）`,
  how: (example) => `可以请求调用工具，写法如 ${example}；也可以直接输入给用户的回答。`,
  more: "可以再请求一个工具，或者按回车发送。",
  unreadable: (example) => `看不懂这个调用。请写成 ${example}，文字要加引号。`,
  ended: "标准输入已结束，但你还没有给出回答。",
};

/** The names of each tool's arguments. */
const parametersIn = (request: FakeRequest) =>
  new Map(functionsOf(request).map(({ name, parameters }) => [name, Object.keys(parameters?.properties ?? {})]));

/** A tool's definition, with a line for each argument, since its JSON is too long to read. */
function describeTool(tool: WireTool): string[] {
  if (!tool.function) return [`    ${JSON.stringify(tool)}`];
  const { name, description = "", parameters = {} } = tool.function;
  const { $schema: _dialect, type: _object, properties = {}, ...rules } = parameters;
  return [
    `    ${name}: ${description}`,
    ...Object.entries(properties).map(([key, schema]) => `      ${key}: ${JSON.stringify(schema)}`),
    ...(Object.keys(rules).length > 0 ? [`      ${JSON.stringify(rules)}`] : []),
  ];
}

/** `readLine` gives undefined at the end of the input. */
export function beTheModel(readLine: (prompt: string) => Promise<string | undefined>): Responder {
  let [requests, seen] = [0, 0];
  const list = (items: unknown[]) => items.map((item) => `    ${JSON.stringify(item)}`);

  return async (request) => {
    const question = request.messages.findLast(({ role }) => role === "user");
    const words = /\p{Script=Han}/u.test(JSON.stringify(question ?? "")) ? CHINESE : ENGLISH;
    const parameters = parametersIn(request);
    const exampleFor = (name = [...parameters.keys()][0]!) =>
      `${name}(${(parameters.get(name) ?? []).map((key) => `${key}: …`).join(", ")})`;

    const shown = [
      "",
      words.request(++requests),
      ...(seen === 0 ? ["  tools:", ...(request.tools ?? []).flatMap(describeTool)] : []),
      "  messages:",
      ...(seen > 0 ? [`    ${words.earlier(seen)}`] : []),
      ...list(request.messages.slice(seen)),
      words.how(exampleFor()),
    ];
    seen = request.messages.length;

    const calls: ScriptedCall[] = [];
    for (let note = shown.join("\n"); ;) {
      const line = (await readLine(printable(`${note && `${note}\n`}model> `)))?.trim();
      if (!line && calls.length > 0) return { calls };
      if (line === undefined) return refuse(words.ended);
      const typed = parseTypedCall(line, (name) => parameters.get(name));
      if (typed === "text" && line) return { text: line, calls };
      if (typeof typed === "object") calls.push(typed);
      const name = /^[\w.-]+/.exec(line)?.[0];
      note = typed === "text" ? "" : typed === "unreadable" ? words.unreadable(exampleFor(name)) : words.more;
    }
  };
}

const CALL = /^([A-Za-z_][\w.-]*)(?:[(（](.*)[)）]| *([{｛].*))$/s;
const STRING = String.raw`"(?:\\.|[^"\\])*"|'[^']*'|“[^”]*”|‘[^’]*’`;
const TOKEN = new RegExp(String.raw`(${STRING})|([\p{L}_$][\p{L}\d_$]*)\s*[:=：]|[！-～]`, "gu");

/** JSON for what people type: bare keys, other quotes, and the wide punctuation of a Chinese keyboard. */
const toJson = (text: string) =>
  text.replace(TOKEN, (token, string?: string, key?: string) => {
    if (string) return string.startsWith('"') ? string : JSON.stringify(string.slice(1, -1));
    return key ? `"${key}":` : token.normalize("NFKC");
  });

/**
 * The call that a line makes: `multiply(3, 2)`, `multiply(a: 3, b: 2)` or `multiply {"a": 3, "b": 2}`.
 * "text" when it is no call, and "unreadable" when its arguments make no sense.
 */
export function parseTypedCall(
  line: string,
  parametersOf: (name: string) => string[] | undefined,
): ScriptedCall | "text" | "unreadable" {
  const [, name, inner, object] = CALL.exec(line) ?? [];
  if (name === undefined) {
    const start = /^[\w.-]+(?=[(（]|$)/.exec(line)?.[0];
    return start && parametersOf(start) ? "unreadable" : "text";
  }
  const json = toJson(inner ?? object!);
  // Sent as it was typed, so that a long number keeps its digits.
  const named = [json, `{${json}}`].find((text) => isRecord(tryParse(text)));
  if (named) return { name, args: named };
  const values = tryParse(`[${json}]`);
  if (!Array.isArray(values)) return parametersOf(name) ? "unreadable" : "text";
  const keys = parametersOf(name) ?? values.map((_, index) => String.fromCharCode(97 + index));
  if (values.length > keys.length) return "unreadable";
  const isFlat = values.every((value) => typeof value !== "object");
  const texts = isFlat ? json.match(new RegExp(`${STRING}|[^\\s,]+`, "g"))! : values.map((v) => JSON.stringify(v));
  return { name, args: `{${texts.map((text, index) => `${JSON.stringify(keys[index])}: ${text}`).join(", ")}}` };
}
