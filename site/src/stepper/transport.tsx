import { useEffect, useLayoutEffect } from "preact/hooks";
import { Icon } from "../icon.tsx";
import { useStepperWords } from "./words.ts";

const STEP_MS = 1300;

interface Props {
  count: number;
  at: number;
  differsAt: number[];
  isPlaying: boolean;
  setPlaying: (isPlaying: boolean) => void;
  setAt: (index: number) => void;
}

/** Moves through the steps: by buttons, by the slider, by the arrow keys, or by itself. */
export function Transport({ count, at, differsAt, isPlaying, setPlaying, setAt }: Props) {
  const words = useStepperWords();
  const last = Math.max(0, count - 1);
  const goTo = (index: number) => (setPlaying(false), setAt(Math.max(0, Math.min(last, index))));

  useEffect(() => {
    if (!isPlaying || count === 0) return undefined;
    if (at === last) return setPlaying(false);
    const timer = setTimeout(setAt, STEP_MS, at + 1);
    return () => clearTimeout(timer);
  }, [isPlaying, at, count]);

  // useEffect runs a frame later, so a quick second key press would still start from the step before.
  useLayoutEffect(() => {
    const onKey = ({ key, target, altKey, metaKey }: KeyboardEvent) => {
      if (altKey || metaKey || (target as Element).closest("input, select, pre, .editor")) return;
      if (key === "ArrowLeft" || key === "ArrowRight") goTo(key === "ArrowLeft" ? at - 1 : at + 1);
    };
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  });

  const button = (name: "first" | "back" | "play" | "pause" | "forward" | "last", onClick: () => void) => (
    <button class={name} aria-label={words[name]} title={words[name]} disabled={count === 0} onClick={onClick}>
      <Icon name={name} />
    </button>
  );
  return (
    <div class="transport">
      {button("first", () => goTo(0))}
      {button("back", () => goTo(at - 1))}
      {button(isPlaying ? "pause" : "play", () => (setAt(at === last ? 0 : at), setPlaying(!isPlaying)))}
      {button("forward", () => goTo(at + 1))}
      {button("last", () => goTo(last))}
      <span class="slider">
        <input
          type="range"
          aria-label={words.step}
          min={1}
          max={last + 1}
          value={at + 1}
          onInput={({ currentTarget }) => goTo(currentTarget.valueAsNumber - 1)}
        />
        {differsAt.map((step) => (
          <i key={step} style={{ "--at": step / (last || 1) }}>
            ≠
          </i>
        ))}
      </span>
      <span class="count">{count > 0 && `${at + 1} / ${count}`}</span>
    </div>
  );
}
