import type { Words } from "../language.ts";

/** What is wrong with an answer, in words for the learner. Lines after the first are the evidence. */
export class Mistake extends Error {
  readonly words: Words;

  constructor(en: string, zh: string, cause?: unknown) {
    super(en, { cause });
    this.words = { en, zh };
  }

  /** The same mistake, with more evidence under it. */
  with({ en, zh }: Words): Mistake {
    return new Mistake(`${this.words.en}\n${en}`, `${this.words.zh}\n${zh}`, this.cause);
  }
}

export function need(condition: unknown, en: string, zh: string, cause?: unknown): asserts condition {
  if (!condition) throw new Mistake(en, zh, cause);
}

export const asMistake = (thrown: unknown) =>
  thrown instanceof Mistake
    ? thrown
    : new Mistake(`your code threw: ${firstLine(thrown)}`, `代码抛出了异常：${firstLine(thrown)}`, thrown);

/** The answer, as the function that the exercise asks for. */
export function asFunction<Args extends unknown[]>(answer: unknown, name: string): (...args: Args) => Promise<unknown> {
  need(typeof answer === "function", `${name} must be a function.`, `${name} 应该是一个函数。`);
  return async (...args) => (answer as (...args: Args) => unknown)(...args);
}

/** Two values, one above the other, so that a single character can be compared. */
export const contrast = (expected: Words, got: Words): Words => ({
  en: `  Expected: ${expected.en}\n  Got:      ${got.en}`,
  zh: `  应该是：${expected.zh}\n  实际是：${got.zh}`,
});

export const inBoth = (text: string): Words => ({ en: text, zh: text });

const shorten = (text: string, length: number) => (text.length > length ? `${text.slice(0, length)}…` : text);

export const firstLine = (thrown: unknown) =>
  shorten(String((thrown as Error | undefined)?.message ?? thrown).split("\n")[0]!, 240);

/** A value, short enough for a sentence. */
export function brief(value: unknown, length = 80): string {
  if (value instanceof Promise) return "Promise";
  if (value instanceof Error) return `${value.name}(${brief(value.message)})`;
  if (typeof value === "function") return "function";
  if (Array.isArray(value)) return shorten(`[${value.map((each) => brief(each)).join(", ")}]`, length);
  if (typeof value === "number") return String(value);
  const { lc_serializable: isLangChains, constructor } = Object(value) as { lc_serializable?: boolean };
  if (isLangChains !== undefined) return constructor.name;
  const plain = (_: string, each: unknown) => (typeof each === "bigint" ? `${each}n` : each);
  return shorten(JSON.stringify(value, plain) ?? "undefined", length);
}
