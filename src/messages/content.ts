import { type Fields, asRecord, asString, stableJson } from "../support/json.js";
import { MODEL_TEXTS } from "./model-texts.js";
import { type Turn, keepsParts } from "./normal.js";

export interface Content {
  content: string | Fields[];
  /** The parts that the API has no place for. `content` holds a note where each stood. */
  refused: Fields[];
}

const MEDIA = /^(image|image_url|file|audio|input_audio|video|video_url|document)$/;
const textPart = (text: string) => ({ type: "text", text });

/** True for a part that the API takes as it is. */
export function isWirePart(part: unknown): boolean {
  const { type, text, image_url: image, file_id: id, file_data: data } = asRecord(part);
  if (type === "text") return typeof text === "string";
  if (type === "image_url") return asString(asRecord(image).url) !== "";
  return type === "file" && (id == null) !== (data == null) && asString(id ?? data) !== "";
}

/** What a model reads. "images" is DeepSeek's flash, which takes any other file only by its id. */
export type Reads = "text" | "images" | "files";

/** The type of a part's inline data, if DeepSeek takes no such data. */
export function refusedDataType(part: Fields): string | undefined {
  const { url, data, mimeType } = sourceOf(part);
  const address = url || (typeof data === "string" ? data : "");
  const type = /^data:([^;,]*)/i.exec(address.slice(0, 200))?.[1] ?? (data ? mimeType : undefined);
  return type === undefined || /^image\/(jpe?g|png|gif|webp)\b/i.test(type) ? undefined : type;
}

/** A message's content as the API takes it. */
export function convertContent({ role, text, parts, textParts }: Turn, reads: Reads = "images"): Content {
  if (!parts) return { content: textParts ?? text, refused: [] };
  const isResult = role === "tool";
  const given = parts.map(asRecord);
  // Stock tools pass any array of objects with a `type` off as content blocks.
  if (isResult && !given.some(isMedia)) return { content: stableJson(parts), refused: [] };

  const refused: Fields[] = [];
  const converted = given.map((part) => {
    const words = wordsOf(part);
    if (words !== undefined) return part.type === "text" ? part : textPart(words);
    if (isResult && !isMedia(part)) return textPart(stableJson(part));
    const isRead = reads === "files" || (reads === "images" && !refusedDataType(part));
    const sendable = isRead && /^(system|user|tool)$/.test(role) && toMediaPart(part);
    if (sendable) return sendable;
    refused.push(part);
    return textPart(MODEL_TEXTS.unreadablePart(describePart(part)));
  });
  const isPlainText = converted.every(({ type }) => type === "text") && !keepsParts(role, converted);
  return { content: isPlainText ? converted.map((part) => part.text).join("\n") : converted, refused };
}

function wordsOf({ type, text, refusal, title }: Fields): string | undefined {
  const words = type === "refusal" ? refusal : /^(text|text-plain|file)$/.test(asString(type)) ? text : undefined;
  if (typeof words !== "string") return undefined;
  return type !== "text" && typeof title === "string" ? `${title}\n${words}` : words;
}

/** Where a part's bytes are, in any of the spellings of LangChain, MCP, OpenAI and Anthropic. */
function sourceOf(part: Fields) {
  const inner = part[asString(part.type)];
  const all = { ...asRecord(part.metadata), ...part, ...asRecord(inner), ...asRecord(part.source) };
  const data = all.data ?? all.base64 ?? all.file_data ?? (ArrayBuffer.isView(inner) ? inner : undefined);
  return {
    id: asString(all.fileId ?? all.file_id ?? (all.source_type === "id" ? all.id : undefined)),
    url: asString(all.url ?? inner),
    data: typeof data === "string" || ArrayBuffer.isView(data) ? data : "",
    mimeType: asString(all.mimeType ?? all.mime_type ?? all.media_type ?? all.mediaType),
    filename: asString(all.filename ?? all.name) || undefined,
    detail: all.detail,
  };
}

/** A directory listing's `{ type: "file", name, url }` is data, not a file. */
export function isMedia(part: Fields): boolean {
  const type = asString(part.type);
  if (!MEDIA.test(type)) return false;
  const { id, url, data } = sourceOf(part);
  return !!(id || data || (type.startsWith("image") ? url : url.startsWith("data:")));
}

function toMediaPart(part: Fields): Fields | undefined {
  if (isWirePart(part)) return part;
  const isImage = part.type === "image" || part.type === "image_url";
  if (!isImage && part.type !== "file") return undefined;
  const { id, url, data, mimeType, filename, detail } = sourceOf(part);
  if (id) return url || data ? undefined : { type: "file", file_id: id };
  const address = url || toDataUrl(data, mimeType);
  if (!address) return undefined;
  if (isImage) return { type: "image_url", image_url: { url: address, detail } };
  if (address.startsWith("data:")) return { type: "file", file_data: address, filename };
  return mimeType.startsWith("image/") ? { type: "image_url", image_url: { url: address } } : undefined;
}

function toDataUrl(data: string | ArrayBufferView, mimeType: string): string | undefined {
  if (typeof data === "string" && data.startsWith("data:")) return data;
  const base64 = typeof data === "string" ? data : toBase64(data);
  return base64 && mimeType ? `data:${mimeType};base64,${base64}` : undefined;
}

export function toBase64({ buffer, byteOffset, byteLength }: ArrayBufferView): string {
  const bytes = new Uint8Array(buffer, byteOffset, byteLength);
  let binary = "";
  for (let at = 0; at < byteLength; at += 8192) {
    binary += Reflect.apply(String.fromCharCode, undefined, bytes.subarray(at, at + 8192)) as string;
  }
  return btoa(binary);
}

/** A part by its type and name, without its bytes. */
export function describePart(part: Fields): string {
  const { id, url, mimeType, filename } = sourceOf(part);
  const details = [filename, mimeType, id, !url.startsWith("data:") && url].filter(Boolean).join(", ");
  return `The ${JSON.stringify(part.type)} part${details && ` (${details})`}`;
}
