import { LANGUAGES, type Language, languageOf } from "../../course/language.ts";
import { content } from "./content.ts";
import { savedWork } from "./saved.ts";

/** Kept in the address's fragment, as in #/zh/3, which needs nothing of the host. */
export interface Route {
  language: Language;
  page: "home" | "model" | number;
}

export function readRoute(): Route {
  const [, first, second] = location.hash.split("/");
  const language = LANGUAGES.find((each) => each === first) ?? savedWork.now.language ?? languageOf(navigator.language);
  const lesson = content.lessons[language].find(({ number }) => String(number) === second);
  return { language, page: lesson?.number ?? (second === "model" ? second : "home") };
}

export const linkTo = (language: Language, page: Route["page"]) => `#/${language}${page === "home" ? "" : `/${page}`}`;
