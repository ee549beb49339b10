// Loaded when first called, so that a test which imports only the serializer or the fake server
// does not wait for LangChain.
import type { Grade, GradeOptions } from "./grade.js";
import type { CompareOptions, Comparison } from "./types.js";

/** Gives two loops the same replies, and finds the first difference in what they do. */
export const compareLoops = async (options: CompareOptions): Promise<Comparison> =>
  (await import("./compare-loops.js")).compareLoops(options);

/** Runs a loop through the scenarios. Each grade says whether it was right and, if not, which guard is missing. */
export const gradeLoop = async (
  loop: NonNullable<CompareOptions["manual"]>,
  options?: GradeOptions,
): Promise<Grade[]> => (await import("./grade.js")).gradeLoop(loop, options);
