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
}

/** Joins each call to its result. `strays` are the results that are left over. */
export function pairCalls(turns: readonly Turn[]): { pairs: Pair[]; strays: number[] } {
  const pairs: Pair[] = [];
  const waiting = new Map<string, Pair[]>();
  const early: number[] = [];
  let lastSpoken = -1;

  const answer = (index: number, spoken: number): boolean => {
    const pair = waiting.get(turns[index]!.callId)?.shift();
    if (!pair) return false;
    pair.answered = index;
    pair.misplaced = pair.asked !== spoken;
    return true;
  };

  turns.forEach((turn, index) => {
    if (turn.role === "tool") {
      if (!answer(index, lastSpoken)) early.push(index);
      return;
    }
    lastSpoken = index;
    for (const call of turn.calls) {
      const namesakes = waiting.get(call.id);
      const pair = { call, asked: index, answered: undefined, misplaced: false, repeated: !!namesakes };
      pairs.push(pair);
      if (namesakes?.[0]?.asked === index) namesakes.push(pair);
      else waiting.set(call.id, [pair]);
    }
  });
  return { pairs, strays: early.filter((index) => !answer(index, -1)) };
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
