import type { Call, Turn } from "./normal.js";

/** A call, and the result that belongs to it. Numbers are indexes into the history. */
export interface Pair {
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
export function pairCalls(turns: readonly Turn[]): { pairs: Pair[]; strays: number[] } {
  const pairs: Pair[] = [];
  const waiting = new Map<string, Pair[]>();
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
    const isSure = turn.callId !== "" && open.length === 1 && !open[0]!.repeated;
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

const fits = ({ call }: Pair, { name }: Turn) => name === "" || name.toLowerCase() === call.name.toLowerCase();

/** Joins what ids did not, where only one reading is possible. Gives the results that are still left. */
function pairByPlace(turns: readonly Turn[], pairs: Pair[], unpaired: { index: number; spoken: number }[]): number[] {
  const openAt = new Map<number, Pair[]>();
  for (const pair of pairs) if (pair.answered === undefined) addTo(openAt, pair.asked, pair);
  const resultsAfter = new Map<number, number[]>();
  for (const { index, spoken } of unpaired) addTo(resultsAfter, spoken, index);

  const joined = new Set<number>();
  const join = (asked: number, results: number[], mayBelong: (pair: Pair, result: Turn) => boolean) => {
    const open = (openAt.get(asked) ?? []).filter((pair) => pair.answered === undefined);
    const candidates = (index: number) =>
      open.filter((pair) => fits(pair, turns[index]!) && mayBelong(pair, turns[index]!));
    const claims = new Map<Pair, number[]>();
    const claimed = results.filter((index) => !joined.has(index)).map((index) => ({ index, pairs: candidates(index) }));
    for (const { index, pairs: own } of claimed) for (const pair of own) addTo(claims, pair, index);
    for (const { index, pairs: own } of claimed) {
      if (own.length !== 1 || claims.get(own[0]!)!.length !== 1) continue;
      Object.assign(own[0]!, { answered: index, misplaced: index < asked, guessed: true });
      joined.add(index);
    }
  };
  for (const [spoken, results] of resultsAfter) {
    // The result follows the call directly, and one of the two has lost its id.
    join(spoken, results, ({ call }, { callId }) => call.id === "" || callId === "");
    // The result was stored just before its call. Any earlier one may answer a call that was trimmed away.
    let next = results.at(-1)!;
    while (turns[next]?.role === "tool") next++;
    join(next, results, ({ call, repeated }, { callId }) => !repeated && callId !== "" && call.id === callId);
  }
  return unpaired.map(({ index }) => index).filter((index) => !joined.has(index));
}

function addTo<K, V>(groups: Map<K, V[]>, key: K, value: V): void {
  if (!groups.get(key)?.push(value)) groups.set(key, [value]);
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
