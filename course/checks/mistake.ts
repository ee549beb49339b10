import type { Words } from "../language.ts";

/** What is wrong with an answer, in words for the learner. */
export class Mistake extends Error {
  readonly words: Words;

  constructor(en: string, zh: string, cause?: unknown) {
    super(en, { cause });
    this.words = { en, zh };
  }
}

export function need(condition: unknown, en: string, zh: string, cause?: unknown): asserts condition {
  if (!condition) throw new Mistake(en, zh, cause);
}

/** The answer, as the function that the exercise asks for. */
export function asFunction<Args extends unknown[]>(answer: unknown, name: string): (...args: Args) => Promise<unknown> {
  need(typeof answer === "function", `${name} must be a function.`, `${name} 应该是一个函数。`);
  return async (...args) => (answer as (...args: Args) => unknown)(...args);
}

const shorten = (text: string, length: number) => (text.length > length ? `${text.slice(0, length)}…` : text);

export const firstLine = (thrown: unknown) =>
  shorten(String((thrown as Error | undefined)?.message ?? thrown).split("\n")[0]!, 240);

/** A value, short enough for a sentence. */
export function brief(value: unknown): string {
  if (value instanceof Promise) return "Promise";
  return shorten(
    JSON.stringify(value, (_, each: unknown) => (typeof each === "bigint" ? `${each}n` : each)) ?? "undefined",
    80,
  );
}
