import { content } from "./content.ts";
import { LessonLink } from "./lesson-page.tsx";
import { Stepper } from "./stepper/stepper.tsx";
import { useLanguage, useWords } from "./words.ts";

export function Home() {
  const words = useWords();
  return (
    <div class="home">
      <section class="hero">
        <h1>{words.headline}</h1>
        <p>{words.lead}</p>
      </section>
      <Stepper />
      <h2>{words.courseHeading}</h2>
      <ol class="lesson-cards">
        {content.lessons[useLanguage()].map((lesson, index) => (
          <li key={lesson.number}>
            <LessonLink lesson={lesson} about={words.youWrite[index]} />
          </li>
        ))}
      </ol>
    </div>
  );
}
