import type { WireMessage } from "../messages/wire.js";
import type { Fields } from "../support/json.js";

/** Up to here, writing the whole request again is cheaper than remembering it. */
const SHORT_HISTORY = 12;

/** A request's JSON, in the form that the transport asks for. Turning one form into the other is slow. */
export type Body = string | { text(): string; bytes(): Uint8Array };

/** `sources[i]` is the message that `messages[i]` was made from. */
export function writeBody(fields: Fields, messages: WireMessage[], sources: readonly object[]): Body {
  if (messages.length <= SHORT_HISTORY) return toJson({ ...fields, messages });
  const [first, ...rest] = messages.map((message, index) => remember(message, sources[index]!));
  const head = `${toJson(fields).slice(0, -1)},"messages":[`;
  const textOf = (piece: Piece) => (piece.text ??= `,${toJson(piece.message)}`);
  const bytesOf = (piece: Piece) => (piece.bytes ??= utf8(`,${toJson(piece.message)}`));
  return {
    text: () => [head, textOf(first!).slice(1), ...rest.map(textOf), "]}"].join(""),
    bytes: () => concat([utf8(head), bytesOf(first!).subarray(1), ...rest.map(bytesOf), utf8("]}")]),
  };
}

function toJson(value: unknown): string {
  const json = JSON.stringify(value);
  return json.includes("\\ud") ? JSON.stringify(value, wellFormed) : json;
}

// DeepSeek refuses half a surrogate pair, which a careless slice() leaves behind.
const wellFormed = (_key: string, value: unknown) => (typeof value === "string" ? value.toWellFormed() : value);

/** A message, and its JSON after a comma once that has been written. */
interface Piece {
  message: WireMessage;
  text?: string;
  bytes?: Uint8Array;
}

// Every round sends the whole history again. A piece is reused only while the message still says
// the same, so a caller may edit it. Comparing a string with itself costs nothing.
const pieces = new WeakMap<object, Piece>();

function remember(message: WireMessage, source: object): Piece {
  const known = pieces.get(source);
  if (known && isSame(known.message, message)) return known;
  const piece = { message };
  // These lists belong to the caller, and could change under the copy that we would compare with.
  if (!Array.isArray(message.content) && !message.server_tool_calls) pieces.set(source, piece);
  return piece;
}

function isSame(a: unknown, b: unknown): boolean {
  if (a === b) return true;
  if (typeof a !== "object" || typeof b !== "object" || !a || !b) return false;
  const keys = Object.keys(a);
  return keys.length === Object.keys(b).length && keys.every((key) => isSame((a as Fields)[key], (b as Fields)[key]));
}

const utf8 = (text: string) => new TextEncoder().encode(text);

function concat(parts: Uint8Array[]): Uint8Array {
  const whole = new Uint8Array(parts.reduce((size, piece) => size + piece.length, 0));
  let at = 0;
  for (const piece of parts) {
    whole.set(piece, at);
    at += piece.length;
  }
  return whole;
}
