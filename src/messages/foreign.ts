import { type Fields, asArray, asRecord, asString } from "../support/json.js";

const ANTHROPIC = "Anthropic's Messages format";
const AI_SDK = "the Vercel AI SDK's format";
const RESPONSES = "OpenAI's Responses format";
const BEDROCK = "Amazon Bedrock's Converse format";
const CAMEL_CASE = "an SDK's camelCase format";

/** Content parts that hold a call, a result or text where we would not look for it. */
const FORMAT_OF_PART = new Map([
  ["tool_use", ANTHROPIC],
  ["tool_result", ANTHROPIC],
  ["tool-call", AI_SDK],
  ["tool-result", AI_SDK],
  ["input_text", RESPONSES],
  ["output_text", RESPONSES],
  ["toolUse", BEDROCK],
  ["toolResult", BEDROCK],
]);

/** The same for a message's own fields. */
const FORMAT_OF_FIELD = Object.entries({
  toolInvocations: AI_SDK,
  experimental_attachments: AI_SDK,
  toolCalls: CAMEL_CASE,
  toolCallId: CAMEL_CASE,
  function_call: "OpenAI's old function-calling format",
  images: "Ollama's native format",
});

const PAYLOAD_FIELDS = ["text", "message", "value", "body", "contents", "Content"];

const isFilled = (value: unknown) => (Array.isArray(value) ? value.length > 0 : !!value);

/** The other format that a message with a `role` is in, and the sign of it; undefined for the API's own. */
export function findForeignFormat(message: Fields): string | undefined {
  const { content, parts, tool_calls: calls } = message;
  if (Array.isArray(parts) && !(content && parts.every(repeatsContent))) {
    return `${parts.some((part) => asRecord(part).type) ? AI_SDK : "Gemini's format"} (it has "parts")`;
  }
  for (const [field, format] of FORMAT_OF_FIELD) if (isFilled(message[field])) return `${format} (it has "${field}")`;
  const payload = content === undefined && PAYLOAD_FIELDS.find((field) => isFilled(message[field]));
  if (payload) return `an unknown format (it has "${payload}" and no "content")`;
  if (calls && !(Array.isArray(calls) && calls.every((call) => call && typeof call === "object"))) {
    return 'an unknown format (its "tool_calls" is not a list of objects)';
  }
  // A result under its call's id may hold any data.
  return message.tool_call_id ? undefined : findForeignPart(content);
}

const repeatsContent = (part: unknown) => /^(text|step-start)$/.test(asString(asRecord(part).type));

export function findForeignPart(content: unknown): string | undefined {
  for (const part of asArray(content).map(asRecord)) {
    const kind = asString(part.type) || (Object.keys(part)[0] ?? "");
    const format = FORMAT_OF_PART.get(kind);
    if (format) return `${format} (it has a "${kind}" part)`;
  }
  return undefined;
}

/** The format of an item with a `type` that is none of LangChain's. */
export const formatOfType = (type: string) =>
  `${/^(reasoning|message|item_reference)$|_call(_output|_result)?$/.test(type) ? RESPONSES : "an unknown format"} (its type is ${JSON.stringify(type)})`;
