import { type Fields, asArray, asRecord, tryParse } from "../support/json.js";

interface Envelope {
  before: string;
  after: string;
  chunk: unknown;
  holder: Fields;
  key: string;
}

// Some servers put a counter or padding in every chunk. Then there is nothing to learn.
const MAX_FRUITLESS_TRIES = 8;

/**
 * JSON.parse for the chunks of one stream. Nearly every chunk is the one before it with another
 * token, so only the token is parsed, and put into the same object. Use the result at once.
 */
export class ChunkParser {
  private envelope: Envelope | undefined;
  private tries = 0;

  parse(json: string): unknown {
    if (this.envelope) {
      const { before, after, chunk, holder, key } = this.envelope;
      const end = json.length - after.length;
      // Comparing slices is several times faster than startsWith and endsWith.
      const fits = json.slice(0, before.length) === before && json.slice(end) === after;
      const token = fits && readString(json.slice(before.length, end));
      if (typeof token === "string") {
        this.tries = 0;
        holder[key] = token;
        return chunk;
      }
    }
    const chunk = tryParse(json);
    if (this.tries++ < MAX_FRUITLESS_TRIES) this.envelope = learn(json, chunk);
    return chunk;
  }
}

// oxlint-disable-next-line no-control-regex -- JSON forbids these in a string
const PLAIN_STRING = /^"[^"\\\0-\x1f]*"$/;
const readString = (literal: string) => (PLAIN_STRING.test(literal) ? literal.slice(1, -1) : tryParse(literal));

function findToken(chunk: unknown): { holder: Fields; key: string } | undefined {
  const delta = asRecord(asRecord(asArray(asRecord(chunk).choices)[0]).delta);
  const call = asRecord(asRecord(asArray(delta.tool_calls)[0]).function);
  if (call.arguments) return { holder: call, key: "arguments" };
  const key = ["content", "reasoning_content", "reasoning"].find((name) => delta[name]);
  return key === undefined ? undefined : { holder: delta, key };
}

function learn(json: string, chunk: unknown): Envelope | undefined {
  const token = findToken(chunk);
  if (typeof token?.holder[token.key] !== "string") return undefined;
  const { key } = token;
  const literal = JSON.stringify(token.holder[key]);
  const start = json.indexOf(literal, json.indexOf(`"${key}"`) + key.length + 2);
  if (start < 0) return undefined;
  const [before, after] = [json.slice(0, start), json.slice(start + literal.length)];

  // The proof that this is the token's place: another string put there comes out as the token.
  const probe = `${token.holder[key] as string}?`;
  const probed = tryParse(before + JSON.stringify(probe) + after);
  const found = findToken(probed);
  return found?.key === key && found.holder[key] === probe ? { before, after, chunk: probed, ...found } : undefined;
}
