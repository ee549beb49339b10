import "./interrupt.ts";
import { judge } from "./judge.ts";
import type { Language } from "./language.ts";

/** Checks an exercise, given as `{ name }`, and prints the verdict. */
export async function check(answers: Record<string, unknown>, language: Language): Promise<void> {
  for (const [name, answer] of Object.entries(answers)) console.log((await judge(name, answer)).says[language]);
}
