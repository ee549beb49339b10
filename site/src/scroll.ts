// Where the window goes when the address changes. The browser's own restoring runs before the page is drawn.
type ScrollBack = () => void;

const toTop: ScrollBack = () => scrollTo(0, 0);

/** Notes what is at the top of the window, and gives a function that scrolls it back there. */
function holdPlace(): ScrollBack {
  const blocks = () => [...document.querySelectorAll("main h1, main h2, main .cell, main .stepper")];
  const index = blocks().findLastIndex((block, at) => at === 0 || block.getBoundingClientRect().top < innerHeight / 2);
  const top = blocks()[index]?.getBoundingClientRect().top;
  if (scrollY === 0 || top === undefined) return toTop;
  return () => scrollBy(0, (blocks()[index]?.getBoundingClientRect().top ?? top) - top);
}

/** A name for the current entry of the browser's history. */
function nameEntry(): number {
  if (typeof history.state !== "number") history.replaceState(Math.random(), "");
  return history.state as number;
}

const places = new Map<number, ScrollBack>();
let entry = nameEntry();

// A reload is left to the browser.
addEventListener("pageshow", () => (history.scrollRestoration = "manual"));
addEventListener("pagehide", () => (history.scrollRestoration = "auto"));

/** Call it while the old page still shows. Call what it gives once the new one does. */
export function leavePage(isSamePage: boolean): ScrollBack {
  const here = holdPlace();
  places.set(entry, here);
  entry = nameEntry();
  if (isSamePage) return here;
  const scroll = places.get(entry) ?? toTop;
  return () => (scroll(), document.querySelector("main")!.focus({ preventScroll: true }));
}
