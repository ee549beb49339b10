import type { Call, Turn } from "./normal.js";

/** A call, and the result that belongs to it. Numbers are indexes into the history. */
export interface CallPair {
  call: Call;
  asked: number;
  answered: number | undefined;
  /** The result is not among those that directly follow the call. */
  misplaced: boolean;
  /** An earlier call has the same id. */
  repeated: boolean;
  /** The result could be another call's, as its id is shared or missing, or it is out of place. */
  guessed: boolean;
}

/** Joins each call to its result. `strays` are the results that are left over. */
export function pairCalls(turns: readonly Turn[]): { pairs: CallPair[]; strays: number[] } {
  const pairs: CallPair[] = [];
  const waiting = new Map<string, CallPair[]>();
  const unpaired: { index: number; spoken: number }[] = [];
  let spoken = -1;

  turns.forEach((turn, index) => {
    if (turn.role !== "tool") {
      spoken = index;
      for (const call of turn.calls) {
        const namesakes = waiting.get(call.id);
        const pair = {
          call,
          asked: index,
          answered: undefined,
          misplaced: false,
          repeated: !!namesakes,
          guessed: false,
        };
        pairs.push(pair);
        if (namesakes?.[0]?.asked === index) namesakes.push(pair);
        else waiting.set(call.id, [pair]);
      }
      return;
    }
    const open = waiting.get(turn.callId) ?? [];
    const isSure = turn.callId !== "" && open.length === 1 && (!open[0]!.repeated || open[0]!.asked === spoken);
    // Calls that share an id, or have none, are told apart by name and then by order.
    const at = isSure ? 0 : open.findIndex((pair) => fits(pair, turn));
    const [pair] = at < 0 ? [] : open.splice(at, 1);
    if (!pair) return void unpaired.push({ index, spoken });
    pair.answered = index;
    pair.misplaced = pair.asked !== spoken;
    pair.guessed ||= turn.callId === "" || open.length > 0 || pair.misplaced;
    for (const other of open.slice(0, 1)) other.guessed = true;
  });
  return { pairs, strays: unpaired.length > 0 ? pairByPlace(turns, pairs, unpaired) : [] };
}

const fits = ({ call }: CallPair, { name }: Turn) => name === "" || name.toLowerCase() === call.name.toLowerCase();

/** Joins what ids did not, where only one reading is possible. Gives the results that are still left. */
function pairByPlace(
  turns: readonly Turn[],
  pairs: CallPair[],
  unpaired: { index: number; spoken: number }[],
): number[] {
  const pairsAt = groupBy(pairs, (pair) => pair.asked);
  const left = new Set(unpaired.map(({ index }) => index));

  for (const [spoken, group] of groupBy(unpaired, (result) => result.spoken)) {
    /** Joins a call of `turns[asked]` and a result when they alone have the same key. */
    const join = (
      asked: number,
      keyOf: (name: string, id: string) => string,
      may: (pair: CallPair, id: string) => boolean,
    ) => {
      const open = (pairsAt.get(asked) ?? []).filter((pair) => pair.answered === undefined);
      const calls = groupBy(open, ({ call }) => keyOf(call.name, call.id));
      const results = group.map(({ index }) => index).filter((index) => left.has(index));
      for (const [key, [index, rival]] of groupBy(results, (at) => keyOf(turns[at]!.name, turns[at]!.callId))) {
        const [pair, other] = calls.get(key) ?? [];
        const result = turns[index!]!;
        if (!pair || other || rival !== undefined || !fits(pair, result) || !may(pair, result.callId)) continue;
        Object.assign(pair, { answered: index, misplaced: index! < asked, guessed: true });
        left.delete(index!);
      }
    };
    // The result follows the call directly, and one of the two has lost its id.
    const lostId = ({ call }: CallPair, id: string) => call.id === "" || id === "";
    join(spoken, (name) => name.toLowerCase(), lostId);
    join(spoken, () => "", lostId);
    // The result was stored just before its call. Any earlier one may answer a call that was trimmed away.
    let next = group.at(-1)!.index;
    while (turns[next]?.role === "tool") next++;
    join(
      next,
      (_, id) => id,
      ({ repeated }, id) => !repeated && id !== "",
    );
  }
  return [...left];
}

// Node 20 has no Map.groupBy.
function groupBy<K, V>(items: readonly V[], keyOf: (item: V) => K): Map<K, V[]> {
  const groups = new Map<K, V[]>();
  for (const item of items) if (!groups.get(keyOf(item))?.push(item)) groups.set(keyOf(item), [item]);
  return groups;
}

/**
 * Gives a fresh id to each call whose id is blank or was used before, and keeps the rest.
 * The fresh ids are not random, so that a recorded conversation replays.
 */
export function withUsableIds(calls: readonly Call[], history: readonly Turn[]): Call[] {
  const used = new Set<string>();
  for (const turn of history) for (const call of turn.calls) used.add(call.id);
  const reserved = new Set(calls.map((call) => call.id));
  return calls.map((call) => {
    let { id } = call;
    if (id.trim() === "" || used.has(id)) {
      let number = used.size;
      do id = `call_renamed_${++number}`;
      while (used.has(id) || reserved.has(id));
    }
    used.add(id);
    return id === call.id ? call : { ...call, id };
  });
}

/** Numbers call ids in the order of their first appearance, and remembers each id's latest call. */
export class CallNumbers {
  readonly calls = new Map<string, Call>();
  private readonly numbers = new Map<string, number>();

  label(id: string): string {
    if (id === "") return "#none";
    if (!this.numbers.has(id)) this.numbers.set(id, this.numbers.size + 1);
    return `#${this.numbers.get(id)}`;
  }

  add(call: Call): string {
    this.calls.set(call.id, call);
    return this.label(call.id);
  }
}
