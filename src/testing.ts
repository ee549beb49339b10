import type { Grade, GradeOptions } from "./testing/compare/grade.js";
import type { CompareOptions, Comparison } from "./testing/compare/types.js";
export type { Grade, GradeOptions } from "./testing/compare/grade.js";
export type {
  CompareOptions,
  Comparison,
  Difference,
  Ending,
  GradeVerdict as Verdict,
  Loop,
  Side,
  ToolRun,
} from "./testing/compare/types.js";
export type { FakeRequest, Responder, ScriptedReply, Step } from "./testing/fake-server/script.js";
export { type FakeDeepSeek, type FakeOptions, startFakeDeepSeek } from "./testing/fake-server/server.js";
export { formatRequest } from "./testing/snapshots/format-request.js";
export { type FormatOptions, formatMessages } from "./testing/snapshots/format.js";
export type { Mask } from "./testing/snapshots/mask.js";
export { type MessageMatchers, messageMatchers } from "./testing/snapshots/matchers.js";
export { createMessageSerializer, messageSerializer } from "./testing/snapshots/serializer.js";

// Loaded when first called, so that a test which imports only the serializer or the fake server
// does not wait for LangChain.

/** Gives two loops the same replies, and finds the first difference in what they do. */
export const compareLoops = async (options: CompareOptions): Promise<Comparison> =>
  (await import("./testing/compare/compare-loops.js")).compareLoops(options);

/** Runs a loop through the scenarios. Each grade says whether it was right and, if not, which guard is missing. */
export const gradeLoop = async (
  loop: NonNullable<CompareOptions["manual"]>,
  options?: GradeOptions,
): Promise<Grade[]> => (await import("./testing/compare/grade.js")).gradeLoop(loop, options);
