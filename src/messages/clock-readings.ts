import type { Masked } from "./mask.js";

const THIS_RUN_MS = 600_000;
const SAME_MOMENT_MS = 750;

/** NaN for a time that is no fresh reading. With no date, its zone and so its age cannot be told. */
function momentOf(time: string): number {
  if (time[2] === ":") return Date.parse(`1970-01-01T${time}`);
  const at = time.length > "2027-01-02T08:00".length ? Date.parse(time) : Number.NaN;
  return Math.abs(Date.now() - at) < THIS_RUN_MS ? at : Number.NaN;
}

/**
 * Two tools in one round, or `createdAt` and `updatedAt` in one result, read the clock at about the
 * same moment. Whether they get the same millisecond is chance, so their readings count as one value.
 */
export class ClockReadings {
  private readonly known = new Map<string, Masked>();
  private round: { at: number; masked: Masked }[] = [];

  /** Between rounds a model answers, which takes seconds when recording and no time in a replay. */
  nextRound(): void {
    this.round = [];
  }

  merge(masked: Masked): Masked {
    if (masked.kind !== "time") return masked;
    const known = this.known.get(masked.value);
    const at = momentOf(masked.value);
    if (known || Number.isNaN(at)) return known ?? masked;
    const twin = this.round.find((reading) => Math.abs(reading.at - at) < SAME_MOMENT_MS)?.masked;
    if (!twin) this.round.push({ at, masked });
    this.known.set(masked.value, twin ?? masked);
    return twin ?? masked;
  }
}
