import { useEffect, useLayoutEffect, useReducer, useRef, useState } from "preact/hooks";
import { content } from "./content.ts";
import { Home } from "./home.tsx";
import { Icon } from "./icon.tsx";
import { LessonPage } from "./lesson-page.tsx";
import { ModelPage } from "./model-page.tsx";
import { type Route, linkTo, readRoute } from "./route.ts";
import { savedWork } from "./saved.ts";
import { leavePage } from "./scroll.ts";
import { LanguageContext, WORDS } from "./words.ts";

function Header({ language, page }: Route) {
  const words = WORDS[language];
  const other = language === "zh" ? "en" : "zh";
  const isDark = (savedWork.now.theme ?? (matchMedia("(prefers-color-scheme: dark)").matches && "dark")) === "dark";
  const link = (to: Route["page"], label: string, isHere: boolean) => (
    <a href={linkTo(language, to)} aria-current={isHere ? "page" : undefined}>
      {label}
    </a>
  );
  return (
    <header class="top">
      <button class="skip" onClick={() => document.querySelector("main")!.focus()}>
        {words.skip}
      </button>
      <a class="brand" href={linkTo(language, "home")} aria-label={words.site}>
        <Icon name="loop" />
        <span>{words.site}</span>
      </a>
      <nav>
        {link("home", words.stepper, page === "home")}
        {link(typeof page === "number" ? page : 1, words.lessons, typeof page === "number")}
        {link("model", words.beTheModel, page === "model")}
      </nav>
      <a
        class="quiet"
        href={linkTo(other, page)}
        lang={other}
        onClick={() => savedWork.change((saved) => (saved.language = other))}
      >
        {other === "zh" ? "中文" : "EN"}
      </a>
      <button
        class="quiet"
        aria-label={words.theme}
        title={words.theme}
        onClick={() => savedWork.change((saved) => (saved.theme = isDark ? "light" : "dark"))}
      >
        <Icon name={isDark ? "sun" : "moon"} />
      </button>
    </header>
  );
}

export function App() {
  const [route, setRoute] = useState(readRoute);
  const [, redraw] = useReducer<number, void>((count) => count + 1, 0);
  const scrollAfter = useRef<() => void>(undefined);
  const { language, page } = route;
  const words = WORDS[language];
  const lesson = content.lessons[language].find(({ number }) => number === page);

  useLayoutEffect(() => savedWork.subscribe(redraw), []);
  useLayoutEffect(() => {
    const follow = () => {
      const next = readRoute();
      scrollAfter.current = leavePage(next.page === page);
      setRoute(next);
    };
    addEventListener("hashchange", follow);
    return () => removeEventListener("hashchange", follow);
  }, [page]);
  useLayoutEffect(() => {
    document.documentElement.lang = language === "zh" ? "zh-CN" : "en";
    scrollAfter.current?.();
  }, [route]);
  useLayoutEffect(() => void (document.documentElement.style.colorScheme = savedWork.now.theme ?? ""));
  useEffect(() => {
    const title = lesson ? `${lesson.number}. ${lesson.title}` : page === "model" ? words.beTheModel : undefined;
    document.title = title ? `${title} · ${words.site}` : words.site;
  }, [route]);

  return (
    <LanguageContext.Provider value={language}>
      <Header {...route} />
      {!savedWork.isKept && (
        <p class="warning" role="alert">
          {words.notSaved}
        </p>
      )}
      <main tabIndex={-1}>
        {lesson ? <LessonPage key={page} lesson={lesson} /> : page === "model" ? <ModelPage /> : <Home />}
      </main>
      <footer>
        <span>{words.footer}</span>
        <button class="link" onClick={() => confirm(words.confirmResetAll) && savedWork.deleteAll()}>
          {words.resetAll}
        </button>
      </footer>
    </LanguageContext.Provider>
  );
}
