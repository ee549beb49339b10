export const isPlainObject = (value: unknown): value is Record<string, unknown> => {
  const prototype: unknown = typeof value === "object" && value !== null ? Object.getPrototypeOf(value) : undefined;
  // Not `=== Object.prototype`: Jest's sandbox has an Object of its own.
  return prototype === null || (prototype !== undefined && Object.getPrototypeOf(prototype) === null);
};

/** A deep copy of arrays and plain objects. What a schema's transform made, such as a URL, is shared. */
export function copyData<T>(value: T): T {
  if (Array.isArray(value)) return value.map(copyData) as T;
  if (!isPlainObject(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, each]) => [key, copyData(each)])) as T;
}
