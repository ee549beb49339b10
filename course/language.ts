export const LANGUAGES = ["en", "zh"] as const;
export type Language = (typeof LANGUAGES)[number];

/** The same thing, said in each language. */
export type Words<T = string> = Record<Language, T>;

/** The language for a locale such as "zh_CN.UTF-8" or "en-GB". */
export const languageOf = (locale: string): Language => (/^zh/i.test(locale) ? "zh" : "en");

export const systemLocale = (env: Record<string, string | undefined>) =>
  env.LC_ALL || env.LC_MESSAGES || env.LANG || Intl.DateTimeFormat().resolvedOptions().locale;
