import { reasonOf } from "../errors.js";
import { isMedia } from "../messages/content.js";
import { MODEL_TEXTS } from "../messages/model-texts.js";
import { type Fields, asArray, asRecord, asString, isError, isRecord, kindOf } from "../support/json.js";

// Strict on purpose: a tool's own data may have a `type` too, and none of it may be dropped.
const isText = (block: Fields): block is { text: string } =>
  block.type === "text" && typeof block.text === "string" && Object.keys(block).length === 2;

const BLOCK_KEYS = new Set(
  "type id data url fileId file file_id file_data filename mimeType mime_type source_type source input_audio detail metadata annotations".split(
    " ",
  ),
);

/** A tool's own data may look like an image too. With a key that no block has, it is data, and all of it is sent. */
function isBlock(block: Fields): boolean {
  const isPlainly = block.type === "image_url" || (block.type !== "file" && typeof block.data === "string");
  return isMedia(block) && (isPlainly || Object.keys(block).every((key) => BLOCK_KEYS.has(key)));
}

const canBeSent = ({ type }: Fields) => type === "image" || type === "image_url" || type === "file";

/**
 * What the model gets for a tool's value: text, or blocks if it holds an image or a file.
 * `whole` is set when some of the value is left out. Throws when no text would show the value truly.
 */
export function contentOf(value: unknown, limit: number): { content: string | Fields[]; whole?: unknown } {
  const items = [value].flat();
  const media = new Set(items.filter(isRecord).filter(isBlock));
  const isBlocks = media.size > 0 || (Array.isArray(value) && items.length > 0 && items.map(asRecord).every(isText));
  const parts = (isBlocks ? items : [value]).map((item): string | Fields => {
    const block = asRecord(item);
    if (media.has(block)) return canBeSent(block) ? block : MODEL_TEXTS.notShown(asString(block.type));
    return isBlocks && isText(block) ? block.text : textOf(item);
  });

  const text = parts.filter((part) => typeof part === "string").join("\n");
  const sent = parts.filter((part) => typeof part !== "string");
  const isCut = text.length > limit;
  const whole = sent.length < media.size ? value : isCut ? text : undefined;
  if (sent.length === 0) return { content: cutToLimit(text, limit), whole };
  const kept = isCut ? [cutToLimit(text, limit), ...sent] : parts;
  return { content: kept.map((part) => (typeof part === "string" ? textBlock(part) : part)), whole };
}

const textBlock = (text: string) => ({ type: "text", text: text.toWellFormed() });

/** An MCP adapter leaves resources and structured content in the artifact, where the model cannot read them. */
export function withServerContent(content: unknown, artifact: unknown): unknown {
  const extras = asArray(artifact).map(asRecord);
  const resources = extras.filter((each) => each.type === "resource" && isForModel(each));
  const given = typeof content === "string" ? [content].filter(Boolean).map(textBlock) : asArray(content).map(asRecord);
  // The adapter takes a block's annotations off, and keeps the whole block in the artifact.
  for (const block of extras.flatMap(({ type, data }) => (type === "mcp_content" ? [asRecord(data)] : []))) {
    const index = isForModel(block) ? -1 : given.findIndex((each) => payloadOf(each) === payloadOf(block));
    if (index >= 0) given.splice(index, 1);
  }
  // By MCP's rules, text beside structured content says the same.
  const structured = given.some(isText) ? [] : extras.filter(({ type }) => type === "mcp_structured_content");
  const isFromAdapter = extras.some(({ type }) => asString(type).startsWith("mcp_"));
  if (resources.length === 0 && !isFromAdapter)
    return Array.isArray(content) && given.length === 0 ? undefined : content;

  const blocks = [
    ...given.map((block) => (isText(block) || isBlock(block) ? block : textBlock(textOf(block)))),
    ...resources.flatMap(({ resource }) => resourceBlocks(asRecord(resource))),
    ...structured.map(({ data }) => textBlock(textOf(data))),
  ];
  return blocks.length > 0 ? blocks : undefined;
}

function isForModel({ annotations }: Fields): boolean {
  const { audience } = asRecord(annotations);
  return !Array.isArray(audience) || audience.includes("assistant");
}

function payloadOf(block: Fields): unknown {
  const { text, data, blob, url, uri } = { ...block, ...asRecord(block.resource) };
  return text ?? data ?? blob ?? url ?? uri;
}

function resourceBlocks({ uri, text, blob, mimeType = "application/octet-stream" }: Fields): Fields[] {
  const heading = `Resource ${asString(uri)}:`;
  if (typeof text === "string") return [textBlock(`${heading}\n${text}`)];
  if (/^image\/(png|jpeg|gif|webp)$/.test(asString(mimeType)))
    return [textBlock(heading), { type: "image", data: blob, mimeType }];
  return [textBlock(`${heading}\n${MODEL_TEXTS.notShown(asString(mimeType))}`)];
}

/** The text that the model reads for a tool's value. Throws when no text would show it truly. */
export function textOf(value: unknown): string {
  if (typeof value === "string") return value;
  if (typeof value === "number" || typeof value === "bigint") return String(value);
  if (value === undefined) return MODEL_TEXTS.noOutput;
  if (typeof value === "function" || typeof value === "symbol") throw new Error(`it is a ${typeof value}`);
  return JSON.stringify(value, keepMeaning);
}

/** Keeps what JSON.stringify would throw on, or write as `null` or `{}`. */
function keepMeaning(this: Fields, key: string, value: unknown): unknown {
  if (typeof value === "bigint" || typeof value === "symbol") return value.toString();
  if (typeof value === "number") return Number.isFinite(value) ? value : String(value);
  if (typeof value === "function") return "[function]";
  if (value === null && kindOf(this[key]) === "Date") return "Invalid Date";
  if (typeof value !== "object" || value === null || Array.isArray(value)) return value;
  const kind = kindOf(value);
  if (/^(Map|Set|\w+Array)$/.test(kind)) return Array.from(value as Iterable<unknown>);
  if (isError(value)) return `${value.name}: ${reasonOf(value)}`;
  if (kind === "RegExp") return (value as RegExp).toString();
  if (/^(Number|String|Boolean|BigInt)$/.test(kind)) return value.valueOf();
  const name = (value.constructor as { name?: string } | undefined)?.name ?? "Object";
  const isPending = Symbol.asyncIterator in value || kind === "Promise" || kind === "Generator";
  if (isPending || (name !== "Object" && Object.keys(value).length === 0)) {
    throw new Error(`it holds ${name ? `a ${name}` : "a generator"}, whose content cannot be read as data`);
  }
  return value;
}

/** At most `limit` characters of `text`, and a mark that says so if there were more. */
function cutToLimit(text: string, limit: number): string {
  if (text.length <= limit) return text.toWellFormed();
  const mark = MODEL_TEXTS.cut(text.length);
  const head = text.slice(0, Math.max(0, limit - mark.length));
  return head.replace(/[\ud800-\udbff]$/, "").toWellFormed() + mark;
}
