import { type Fields, asArray, excerptsOfDifference } from "../../support/json.js";
import type { Source } from "../fake-server/script.js";
import { type Mask, Masks, adviseMask } from "../snapshots/mask.js";
import type { Recording, StoredExchange } from "./exchange.js";
import { PieceReader, describeMismatch, match, rebind } from "./matching.js";

/** Why no exchange fits, told of the one that comes nearest. */
function explain(candidates: StoredExchange[], received: Fields, reader: PieceReader, masked: string[]): string {
  const now = reader.request(received);
  const tried = candidates.map((exchange) => {
    const request = exchange.request(received);
    const pieces = reader.request(request);
    return { request, pieces, parting: match(pieces, now) as number };
  });
  const nearest = tried.reduce((best, next) => (next.parting > best.parting ? next : best));
  const { path, left, right } = describeMismatch(nearest.pieces, now, nearest.parting, reader.masks);
  const [recorded, arrived] = excerptsOfDifference(left, right);

  const isSameWith = (mask: Mask[]) => {
    const other = new PieceReader(new Masks(mask));
    return typeof match(other.request(nearest.request), other.request(received)) === "object";
  };
  const texts: [string, string] = [JSON.stringify(nearest.request), JSON.stringify(received)];
  const lacking = masked.filter((kind) => !reader.masks.kinds.includes(kind));
  const advice =
    adviseMask(texts, reader.masks.list, isSameWith) ||
    (lacking.length > 0 ? `It was recorded with a mask for ${lacking.join(", ")}. Pass the same mask.` : "");
  return `The request differs from the recording at ${path}:\n- recorded: ${recorded}\n+ received: ${arrived}\n${advice}`.trimEnd();
}

/** Answers a request only if all of it matches an exchange that has not been used. */
export function replayFrom(file: string, { exchanges, masked }: Recording, masks: Masks): Source {
  const reader = new PieceReader(masks);
  const unused = [...exchanges];
  const answer: Source["answer"] = (received) => {
    const now = reader.request(received);
    const candidates = unused.filter(({ size }) => size === asArray(received.messages).length);
    for (const exchange of candidates) {
      const bindings = match(reader.request(exchange.request(received)), now);
      if (typeof bindings === "number") continue;
      unused.splice(unused.indexOf(exchange), 1);
      return rebind(exchange.reply, masks, bindings);
    }
    if (unused.length === 0) throw new Error(`The recording has no more replies. Delete ${file}, and record it again.`);
    throw new Error(explain(candidates.length > 0 ? candidates : unused.slice(0, 1), received, reader, masked));
  };
  return { answer, unused };
}
