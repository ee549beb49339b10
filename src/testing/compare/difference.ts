import { invalidOptions } from "../../errors.js";
import { buildMessage } from "../../messages/build.js";
import { type Call, normalizeAll } from "../../messages/normal.js";
import { unwrap } from "../../messages/shapes.js";
import { toWire } from "../../messages/wire.js";
import {
  type Fields,
  type JsonDifference,
  excerptsOfDifference,
  jsonDifferences,
  kindOf,
  stableJson,
  tryParse,
} from "../../support/json.js";
import { type Piece, PieceReader, withToolName } from "../recordings/matching.js";
import { Formatter, formatMessages } from "../snapshots/format.js";
import { adviseMask } from "../snapshots/mask-advice.js";
import { Hider, type Mask, Masks } from "../snapshots/mask.js";
import { describeEnding, describeToolRun } from "./report.js";
import type { CompareOptions, Difference, Side, Sides } from "./types.js";

type Both = [manual: Side<unknown>, graph: Side<unknown>];

// createAgent signs each reply "model", which would hide every real difference behind it.
// And a result's name only repeats its call's, which some loops leave out.
function withoutIdleName(message: Fields): Fields {
  const isIdle = message.role === "tool" || (message.role === "assistant" && message.name === "model");
  return isIdle ? { ...message, name: undefined } : message;
}
const unsigned = (message: unknown) => {
  const { role, fields } = unwrap(message);
  return role === "assistant" && fields.name === "model" ? { ...fields, role, name: undefined } : message;
};

export const requestReader = (mask?: readonly Mask[]) => new PieceReader(new Masks(mask), withoutIdleName);

/** Hides a side's masked values in whatever it is given. */
function hiderOf({ messages, requests }: Side<unknown>, mask: readonly Mask[] | undefined): Hider {
  const hider = new Hider(mask, true);
  if (hider.masks.dependsOnPlace) hider.learnFrom(normalizeAll([...messages, ...(requests.at(-1)?.messages ?? [])]));
  return hider;
}

/** The places where two lists differ. If one list has an extra item, the items after it are still compared with their twins. */
function* unequalPlaces<T>(left: T[], right: T[]): Generator<[number, number]> {
  const inStep = (a: number, b: number) => a < left.length && left[a] === right[b];
  for (let [a, b] = [0, 0]; a < left.length || b < right.length; a++, b++) {
    if (inStep(a, b)) continue;
    yield [a, b];
    const surplus = left.length - a - (right.length - b);
    if (surplus > 0 && inStep(a + 1, b)) b--;
    else if (surplus < 0 && inStep(a, b + 1)) a--;
  }
}

function* inLists(aspect: Difference["in"], [left, right]: string[][], missing: string): Generator<Difference> {
  for (const [a, b] of unequalPlaces(left!, right!)) {
    yield { in: aspect, index: Math.min(a, b), manual: left![a] ?? missing, graph: right![b] ?? missing };
  }
}

/** Every request repeats the history. A difference is given once, and not if the messages have shown it. */
function* inRequests(sides: Both, mask: readonly Mask[] | undefined, historiesDiffer: boolean): Generator<Difference> {
  const reader = requestReader();
  const [left, right] = sides.map((side) => {
    const [hider, texts] = [hiderOf(side, mask), new Map<Piece, string>()];
    const textOf = (piece: Piece) => {
      if (!texts.has(piece))
        texts.set(piece, stableJson(hider.hide(piece.meaning, { inReply: piece.meaning.role === "assistant" })));
      return texts.get(piece)!;
    };
    const inHistory = new Set(normalizeAll(side.messages).map((turn) => reader.piece(toWire(turn)).shape));
    return { requests: side.requests.map((request) => reader.request(request)), textOf, inHistory };
  });
  const shown = new Set<string>();
  for (let index = 0; index < Math.max(left!.requests.length, right!.requests.length); index++) {
    const [ours, theirs] = [left!.requests[index], right!.requests[index]];
    if (!ours || !theirs)
      return yield { in: "requests", index, manual: ours ? "sent" : "not sent", graph: ours ? "not sent" : "sent" };
    const texts = [ours.map(left!.textOf), theirs.map(right!.textOf)] as const;
    for (const [a, b] of unequalPlaces(...texts)) {
      const isOnlyIn = (piece: Piece | undefined, own: Set<number>, other: Set<number>) =>
        piece && own.has(piece.shape) && !other.has(piece.shape);
      const isEcho =
        isOnlyIn(ours[a], left!.inHistory, right!.inHistory) || isOnlyIn(theirs[b], right!.inHistory, left!.inHistory);
      const key = `${texts[0][a]} ${texts[1][b]}`;
      if ((historiesDiffer && isEcho) || shown.has(key)) continue;
      shown.add(key);
      const found = [
        ...jsonDifferences(
          tryParse(texts[0][a] ?? ""),
          tryParse(texts[1][b] ?? ""),
          a === 0 ? "" : `messages[${a - 1}]`,
        ),
      ];
      // Each setting and each tool is a difference of its own. A message is one.
      const partOf = ({ path }: JsonDifference) => (a === 0 ? /^\w*(\[\d+\])?/.exec(path)![0] : "");
      for (const { path, ...values } of found.filter(
        (each, at) => at === 0 || partOf(each) !== partOf(found[at - 1]!),
      )) {
        const place = withToolName(path, ours[0]!.meaning, theirs[0]!.meaning);
        yield { in: "requests", index, manual: `${place}: ${values.left}`, graph: `${place}: ${values.right}` };
      }
    }
  }
}

function allDifferences(sides: Both, mask: readonly Mask[] | undefined): Difference[] {
  const texts = sides.map((side) =>
    new Formatter({ reasoning: true }, hiderOf(side, mask)).each(side.messages.map(unsigned)),
  );
  const messages = [...inLists("messages", texts, "(no message)")];
  const hidden = (linesOf: (side: Side<unknown>) => string[], inReply = false) =>
    sides.map((side) => hiderOf(side, mask).hide(linesOf(side), { inReply }));
  const [manual, graph] = hidden((side) => [describeEnding(side)], true).flat();
  // Two answers are the last messages, which have been compared.
  const isEcho = sides.every(({ ending }) => ending.type === "answer") && texts[0]!.at(-1) !== texts[1]!.at(-1);
  return [
    ...messages,
    ...inRequests(sides, mask, messages.length > 0),
    ...inLists(
      "tools",
      hidden(({ toolRuns }) => toolRuns.map(describeToolRun)),
      "(no run)",
    ),
    ...(manual === graph || isEcho ? [] : [{ in: "ending" as const, manual: manual!, graph: graph! }]),
  ];
}

/** Long texts are shortened to where they differ. A path before them stays. */
function shortened(difference: Difference): Difference {
  const [place = ""] = difference.in === "requests" ? (/^.*?: /.exec(difference.manual) ?? []) : [];
  const [manual, graph] = excerptsOfDifference(
    difference.manual.slice(place.length),
    difference.graph.slice(place.length),
  );
  return { ...difference, manual: place + manual, graph: place + graph };
}

export function compareSides<Message>(
  manual: Side<Message>,
  graph: Side<Message>,
  { mask, ignore }: Pick<CompareOptions, "mask" | "ignore">,
): Sides<Message> {
  const sides: Both = [manual, graph];
  const isIgnored = (difference: Difference) => {
    const answer: unknown = ignore?.(difference);
    // A promise is truthy, so an async filter would hide everything.
    if (kindOf(answer) === "Promise") throw invalidOptions("ignore must not be async.");
    return Boolean(answer);
  };
  const differences = allDifferences(sides, mask).map((each): Difference => ({
    ...shortened(each),
    ...(isIgnored(each) && { ignored: true }),
  }));
  const difference = differences.find(({ ignored }) => !ignored) ?? null;
  if (difference) {
    const texts = sides.map((side) => formatMessages(side.messages) + JSON.stringify(side.requests.at(-1) ?? ""));
    const advice = adviseMask(texts as [string, string], mask, (wider) =>
      allDifferences(sides, wider).every(isIgnored),
    );
    if (advice) difference.advice = advice;
  }
  return { manual, graph, differences, difference };
}

/** The sides as people are shown them: with placeholders for the masked values. */
export function maskedSides<Given extends Sides<unknown>>(sides: Given, mask: readonly Mask[] | undefined): Given {
  if (!mask?.length) return sides;
  const masked = (side: Side<unknown>): Side<unknown> => {
    const hider = hiderOf(side, mask);
    const messages = normalizeAll(side.messages).map((turn) => {
      const hide = <T>(value: T) => hider.hide(value, { inReply: turn.role === "assistant" });
      const calls = turn.calls.map((call) => ({ ...call, args: hide(call.args) }) as Call);
      return buildMessage(
        {
          ...turn,
          text: hide(turn.text),
          parts: hide(turn.parts),
          reasoning: hide(turn.reasoning),
          textParts: undefined,
          calls,
        },
        {},
      );
    });
    return { ...side, messages, ending: { ...side.ending, text: hider.hide(side.ending.text, { inReply: true }) } };
  };
  return { ...sides, manual: masked(sides.manual), graph: masked(sides.graph) };
}
