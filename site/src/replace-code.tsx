import { savedWork } from "./saved.ts";
import { useWords } from "./words.ts";

interface Props {
  savedAs: string;
  code: string;
  /** The code that the page gives: first what it starts with, then any solution. */
  given: [string, ...string[]];
  kind?: "link";
}

/** Reset, and the way back from it or from the solution. */
export function ResetAndUndo({ savedAs, code, given, kind }: Props) {
  const words = useWords();
  return (
    <>
      {code !== given[0] && (
        <button class={kind} onClick={() => savedWork.replaceCode(savedAs, given[0], given)}>
          {words.reset}
        </button>
      )}
      {savedWork.now.replaced?.[savedAs]?.some((each) => each !== code) && (
        <button class={kind} onClick={() => savedWork.bringBack(savedAs, given)}>
          {words.bringBack}
        </button>
      )}
    </>
  );
}
