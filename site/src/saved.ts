// A learner's work, in localStorage. docs/course.md describes the format, which every later version must open.
import type { Language } from "../../course/language.ts";

const STORAGE_KEY = "deepseek-tool-loop-course";

export interface Saved {
  version: 1;
  /** Code that was edited, by "lesson/cell". */
  code: Record<string, string>;
  /** The exercises that have passed, by "lesson/cell". */
  solved: string[];
  /** Code that a click replaced, by "lesson/cell", the latest last. */
  replaced?: Record<string, string[]>;
  language?: Language;
  theme?: "light" | "dark";
}

const empty = (): Saved => ({ version: 1, code: {}, solved: [] });

function parse(text: string | null): Saved {
  const saved = (text === null ? empty() : JSON.parse(text)) as Saved;
  const lists = Object.values(saved.replaced ?? {});
  const isCode =
    lists.every(Array.isArray) &&
    [...Object.values(saved.code), ...lists.flat()].every((each) => typeof each === "string");
  if (saved.version !== 1 || !isCode || !Array.isArray(saved.solved)) throw new Error("Not saved work of version 1.");
  return saved;
}

function putCode(saved: Saved, key: string, code: string, original: string): void {
  if (code === original) delete saved.code[key];
  else saved.code[key] = code;
}

/** The replaced code of a cell, and the code that it has now if that is the learner's own. */
function versionsOf({ code, replaced }: Saved, key: string, given: string[]) {
  const own = code[key] === undefined || given.includes(code[key]) ? [] : [code[key]];
  return { own, older: (replaced?.[key] ?? []).filter((each) => each !== code[key]) };
}

function setAside(saved: Saved, key: string, given: string[]): void {
  const { own, older } = versionsOf(saved, key, given);
  if (own.length > 0) (saved.replaced ??= {})[key] = [...older, ...own];
}

/** What we cannot read, we never write over. Work then lasts as long as the page, and `isKept` is false. */
export class SavedWork {
  now = empty();
  isKept = true;
  private readonly storage: () => Storage;
  private readonly listeners = new Set<() => void>();

  constructor(storage: () => Storage) {
    this.storage = storage;
    this.reload();
  }

  /** Takes in what another tab has saved. */
  reload(): void {
    if (this.isKept) this.attempt(() => (this.now = parse(this.storage().getItem(STORAGE_KEY))));
    for (const listener of this.listeners) listener();
  }

  change(edit: (saved: Saved) => void): void {
    if (this.isKept) this.attempt(() => (this.now = parse(this.storage().getItem(STORAGE_KEY))));
    edit(this.now);
    if (this.isKept) this.attempt(() => this.storage().setItem(STORAGE_KEY, JSON.stringify(this.now)));
    for (const listener of this.listeners) listener();
  }

  /** Code that is as the lesson gives it is not stored, so that it follows the lesson's language and updates. */
  setCode(key: string, code: string, original: string): void {
    this.change((saved) => putCode(saved, key, code, original));
  }

  /** Puts in code that the page gives, and keeps the learner's own. `given` starts with the cell's original. */
  replaceCode(key: string, code: string, given: string[]): void {
    this.change((saved) => (setAside(saved, key, given), putCode(saved, key, code, given[0]!)));
  }

  /** Brings back the code that was replaced last. What it replaces in turn goes to the end of the queue. */
  bringBack(key: string, given: string[]): void {
    this.change((saved) => {
      const { own, older } = versionsOf(saved, key, given);
      if (older.length === 0) return;
      putCode(saved, key, older.pop()!, given[0]!);
      saved.replaced![key] = [...own, ...older];
    });
  }

  /** Each cell can bring its code back. */
  resetLesson(lesson: number): void {
    const isHere = (key: string) => key.startsWith(`${lesson}/`);
    this.change((saved) => {
      for (const key of Object.keys(saved.code).filter(isHere)) {
        setAside(saved, key, []);
        delete saved.code[key];
      }
      saved.solved = saved.solved.filter((key) => !isHere(key));
    });
  }

  /** Deletes all code and progress, even what we could not read. */
  deleteAll(): void {
    const { language, theme } = this.now;
    this.isKept = this.attempt(() => this.storage().removeItem(STORAGE_KEY));
    this.now = empty();
    this.change((saved) => Object.assign(saved, { language, theme }));
  }

  subscribe(listener: () => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  private attempt(use: () => unknown): boolean {
    try {
      use();
      return true;
    } catch {
      return (this.isKept = false);
    }
  }
}

export const savedWork = new SavedWork(() => localStorage);
