import type { WireMessage } from "../messages/wire.js";
import type { Fields } from "../support/json.js";

/** Up to here, writing the whole request again is cheaper than remembering it. */
const SHORT_HISTORY = 12;

/** A request's JSON. `sources[i]` is the message that `messages[i]` was made from. */
export function writeBody(fields: Fields, messages: WireMessage[], sources: readonly object[]): string | Uint8Array {
  if (messages.length <= SHORT_HISTORY) return toJson({ ...fields, messages });
  const pieces = messages.map((message, index) => encode(message, sources[index]!));
  pieces[0] = pieces[0]!.subarray(1);
  return concat([utf8(`${toJson(fields).slice(0, -1)},"messages":[`), ...pieces, utf8("]}")]);
}

function toJson(value: unknown): string {
  const json = JSON.stringify(value);
  return json.includes("\\ud") ? JSON.stringify(value, wellFormed) : json;
}

// DeepSeek refuses half a surrogate pair, which a careless slice() leaves behind.
const wellFormed = (_key: string, value: unknown) => (typeof value === "string" ? value.toWellFormed() : value);

// Every round sends the whole history again. Bytes are reused only while the message still says
// the same, so a caller may edit it. Comparing a string with itself costs nothing.
const encoded = new WeakMap<object, { message: WireMessage; bytes: Uint8Array }>();

/** A message's JSON, after a comma. */
function encode(message: WireMessage, source: object): Uint8Array {
  const known = encoded.get(source);
  if (known && isSame(known.message, message)) return known.bytes;
  const bytes = utf8(`,${toJson(message)}`);
  // These lists belong to the caller, and could change under the copy that we would compare with.
  if (!Array.isArray(message.content) && !message.server_tool_calls) encoded.set(source, { message, bytes });
  return bytes;
}

function isSame(a: unknown, b: unknown): boolean {
  if (a === b) return true;
  if (typeof a !== "object" || typeof b !== "object" || !a || !b) return false;
  const keys = Object.keys(a);
  return keys.length === Object.keys(b).length && keys.every((key) => isSame((a as Fields)[key], (b as Fields)[key]));
}

const utf8 = (text: string) => new TextEncoder().encode(text);

function concat(pieces: Uint8Array[]): Uint8Array {
  const whole = new Uint8Array(pieces.reduce((size, piece) => size + piece.length, 0));
  let at = 0;
  for (const piece of pieces) {
    whole.set(piece, at);
    at += piece.length;
  }
  return whole;
}
