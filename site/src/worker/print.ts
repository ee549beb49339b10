import { format } from "pretty-format";
import type { Output } from "../protocol.ts";
import { post } from "./post.ts";

// An endless loop that prints must not flood the page, or Stop could not be pressed.
const [MAX_OUTPUTS, MAX_LENGTH] = [300, 20_000];
const ONE_LINE = 80;

/** What `show` and `showGraph` give here. */
export class Shown {
  readonly output: Output;

  constructor(output: Output) {
    this.output = output;
  }
}

function describe(value: unknown): string {
  if (typeof value === "string") return value;
  const inspect = (Object(value) as Record<symbol, unknown>)[Symbol.for("nodejs.util.inspect.custom")];
  if (typeof inspect === "function") return String(inspect.call(value, 4));
  const options = { printBasicPrototype: false, escapeString: false, compareKeys: null, maxDepth: 8 };
  const short = format(value, { ...options, min: true });
  return short.length <= ONE_LINE ? short : format(value, options);
}

let count = 0;
let isOn = false;

function emit(output: Output): void {
  if (++count <= MAX_OUTPUTS) post({ type: "output", output });
  else if (count === MAX_OUTPUTS + 1) post({ type: "output", output: { type: "cut" } });
}

export function print(...values: unknown[]): void {
  if (!isOn || count > MAX_OUTPUTS) return;
  const plain = values.filter((value) => !(value instanceof Shown));
  if (plain.length > 0 || values.length === 0) {
    const text = plain.map(describe).join(" ");
    emit({ type: "text", text: text.slice(0, MAX_LENGTH) });
    if (text.length > MAX_LENGTH) emit({ type: "cut" });
  }
  for (const value of values) if (value instanceof Shown) emit(value.output);
}

/** Until this is called, the code that runs is that of earlier cells. */
export const startPrinting = () => void (isOn = true);
