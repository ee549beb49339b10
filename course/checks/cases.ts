// Generated cases, and the search for the smallest one that an answer fails.
import type { Words } from "../language.ts";
import { type Mistake, asMistake } from "./mistake.ts";

/** Seeded, so that a check says the same each time. */
export class Dice {
  private state = 2026;

  between(least: number, most: number): number {
    this.state = (this.state * 48_271) % 2_147_483_647;
    return least + (this.state % (most - least + 1));
  }

  pick<T>(choices: readonly T[]): T {
    return choices[this.between(0, choices.length - 1)]!;
  }

  list<T>(least: number, most: number, make: (index: number) => T): T[] {
    return Array.from({ length: this.between(least, most) }, (_, index) => make(index));
  }
}

/** An id that cannot be worked out from the call's place or its name. */
export const callId = (serial: number) => `call_${(((serial + 1) * 7919) % 46_649).toString(36)}`;

/** The list without one item, for each item; then with one item made simpler. */
export const simplerLists = <T>(list: T[], simpler: (item: T) => T[] = () => []): T[][] => [
  ...list.map((_, index) => list.toSpliced(index, 1)),
  ...list.flatMap((item, index) => simpler(item).map((each) => list.with(index, each))),
];

interface Trial<Case> {
  cases: Case[];
  /** Throws if the answer is wrong for this case. */
  test(each: Case): Promise<void>;
  simpler(each: Case): Case[];
  describe(each: Case): Words;
}

/** Throws the mistake of a failing case in which nothing can be made simpler. So all that it shows matters. */
export async function tryCases<Case>(trial: Trial<Case>): Promise<void> {
  const firstFailure = async (cases: Case[]): Promise<[Case, Mistake] | undefined> => {
    for (const each of cases) {
      const mistake = await trial.test(each).then(() => undefined, asMistake);
      if (mistake) return [each, mistake];
    }
    return undefined;
  };
  let smallest: [Case, Mistake] | undefined;
  for (let next = await firstFailure(trial.cases); next; next = await firstFailure(trial.simpler(next[0]))) {
    smallest = next;
  }
  if (smallest) throw smallest[1].with(trial.describe(smallest[0]));
}
