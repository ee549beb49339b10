import { CodeCell } from "./code-cell.tsx";
import { type PageCell, type PageLesson, content } from "./content.ts";
import { Icon } from "./icon.tsx";
import { linkTo } from "./route.ts";
import { savedWork } from "./saved.ts";
import { useLanguage, useWords } from "./words.ts";

const isSolved = ({ number, cells }: PageLesson) =>
  cells.every((cell) => cell.kind !== "exercise" || savedWork.now.solved.includes(`${number}/${cell.name}`));

export function LessonLink({ lesson, about, isHere }: { lesson: PageLesson; about?: string; isHere?: boolean }) {
  const [words, isDone] = [useWords(), isSolved(lesson)];
  return (
    <a
      class="lesson-link"
      href={linkTo(useLanguage(), lesson.number)}
      aria-current={isHere ? "page" : undefined}
      aria-label={`${lesson.number}. ${lesson.title}${isDone ? ` (${words.solved})` : ""}`}
    >
      <span class={isDone ? "badge solved" : "badge"}>{isDone ? <Icon name="check" /> : lesson.number}</span>
      <span class="title">
        {lesson.title}
        {about && <small>{about}</small>}
      </span>
    </a>
  );
}

function StoredCell({ cell }: { cell: Extract<PageCell, { kind: "node" }> }) {
  return (
    <section class="cell stored" data-cell={cell.name}>
      <div dangerouslySetInnerHTML={{ __html: cell.html }} />
      <p class="bar note">{useWords().storedOutput}</p>
      <div class="outputs">
        <pre>{cell.output}</pre>
      </div>
    </section>
  );
}

export function LessonPage({ lesson }: { lesson: PageLesson }) {
  const [language, words] = [useLanguage(), useWords()];
  const lessons = content.lessons[language];
  const [previous, next] = [lessons[lesson.number - 2], lessons[lesson.number]];
  const runnable = lesson.cells.filter((cell) => cell.kind === "run" || cell.kind === "exercise");

  const draw = (cell: PageCell, index: number) => {
    if (cell.kind === "prose") return <div key={index} class="prose" dangerouslySetInnerHTML={{ __html: cell.html }} />;
    if (cell.kind === "node") return <StoredCell key={cell.name} cell={cell} />;
    return (
      <CodeCell key={cell.name} page={lesson.number} cell={cell} earlier={runnable.slice(0, runnable.indexOf(cell))} />
    );
  };
  const neighbour = (to: PageLesson | undefined, label: string, side: string) =>
    to && (
      <a class={side} href={linkTo(language, to.number)}>
        <small>{label}</small>
        {to.number}. {to.title}
      </a>
    );

  return (
    <div class="lesson">
      <nav class="contents" aria-label={words.lessons}>
        {lessons.map((each) => (
          <LessonLink key={each.number} lesson={each} isHere={each === lesson} />
        ))}
      </nav>
      <article>
        {lesson.cells.map(draw)}
        <nav class="neighbours" aria-label={words.nextLesson}>
          {neighbour(previous, words.previousLesson, "previous")}
          {neighbour(next, words.nextLesson, "next")}
        </nav>
        <button class="link" onClick={() => confirm(words.confirmResetLesson) && savedWork.resetLesson(lesson.number)}>
          {words.resetLesson}
        </button>
      </article>
    </div>
  );
}
