/** "Date", "Map", "Error"... Unlike `instanceof`, it holds across Jest's sandbox and a page's frames. */
export const kindOf = (value: unknown) => Object.prototype.toString.call(value).slice(8, -1);

export const isError = (value: unknown): value is Error => value instanceof Error || kindOf(value) === "Error";
