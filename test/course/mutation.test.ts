import { judge } from "../../course/judge.ts";
import { EQUIVALENT } from "./equivalent.ts";
import { EXERCISES, define } from "./judging.ts";
import { mutantsOf } from "./mutants.ts";

function answerOf(name, source) {
  try {
    return [define(name, source)];
  } catch {
    // It does not parse, or it throws as it loads. No check sees such code.
    return [];
  }
}

test.each(EXERCISES)(
  "$name: each small change to the solution is refused, or is listed as equivalent",
  async ({ name, solution }) => {
    const mutants = mutantsOf(solution).flatMap((each) =>
      answerOf(name, each.source).map((answer) => ({ ...each, answer })),
    );
    const accepted = [];
    for (const mutant of mutants) if ((await judge(name, mutant.answer)).passed) accepted.push(mutant.name);
    if (process.env.MUTANTS) console.log(`${name}: ${mutants.length} mutants, ${accepted.length} equivalent`);
    expect(mutants.length).toBeGreaterThan(10);
    expect(new Set(accepted)).toEqual(new Set(Object.values(EQUIVALENT[name] ?? {}).flat()));
  },
  180_000,
);
