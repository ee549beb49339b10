// A learner's work, in localStorage. docs/course.md describes the format, which every later version must open.
import type { Language } from "../../course/language.ts";

const STORAGE_KEY = "deepseek-tool-loop-course";

export interface Saved {
  version: 1;
  /** Code that was edited, by "lesson/cell". */
  code: Record<string, string>;
  /** The exercises that have passed, by "lesson/cell". */
  solved: string[];
  language?: Language;
  theme?: "light" | "dark";
}

const empty = (): Saved => ({ version: 1, code: {}, solved: [] });

function parse(text: string | null): Saved {
  const saved = (text === null ? empty() : JSON.parse(text)) as Saved;
  const isCode = Object.values(saved.code).every((each) => typeof each === "string");
  if (saved.version !== 1 || !isCode || !Array.isArray(saved.solved)) throw new Error("Not saved work of version 1.");
  return saved;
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
    this.change((saved) => (code === original ? delete saved.code[key] : (saved.code[key] = code)));
  }

  /** Forgets code and progress, of one lesson or of all. */
  forget(lesson?: number): void {
    const stays = (key: string) => lesson !== undefined && !key.startsWith(`${lesson}/`);
    if (lesson === undefined) this.isKept = this.attempt(() => this.storage().removeItem(STORAGE_KEY));
    const { language, theme } = this.now;
    this.change((saved) => {
      Object.assign(saved, { language, theme });
      saved.code = Object.fromEntries(Object.entries(saved.code).filter(([key]) => stays(key)));
      saved.solved = saved.solved.filter(stays);
    });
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
