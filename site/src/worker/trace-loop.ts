import type { Loop } from "deepseek-tool-loop/testing";
import type { Variables } from "../stepper/probes.ts";
import type { Execution } from "./execute.ts";
import type { Recorder } from "./recorder.ts";

export type Written = (...args: unknown[]) => unknown;

function holdsArray(read: () => unknown): boolean {
  try {
    return Array.isArray(read());
  } catch {
    // It is not declared yet, or not in this block.
    return false;
  }
}

/** The learner's loop, with each of its steps told to the recorder. */
export function traceLoop(written: Written, execution: Execution, recorder: Recorder): Loop {
  let hasFoundArray = false;
  const follow = (variables: Variables = {}) => {
    const found = Object.entries(variables).find(([, read]) => holdsArray(read));
    if (found) recorder.held = { name: found[0], read: found[1] };
    hasFoundArray ||= found !== undefined;
  };
  Object.assign(execution.probes, {
    starts(line, variables) {
      recorder.look();
      recorder.place = { line };
      follow(variables);
    },
    ran(line, value, variables) {
      follow(variables);
      recorder.look({ line });
      return value;
    },
    tested(line, text, isGuard, value) {
      if (value || !isGuard) recorder.add("test", { line, test: { text, isTrue: Boolean(value) } });
      return value;
    },
  } satisfies Partial<Execution["probes"]>);

  return async (model, tools, messages, settings) => {
    recorder.start("", messages, {});
    try {
      const watched = tools.map((each) => recorder.watchTool(each));
      const returned = await written(recorder.watchModel(model, settings), watched, messages);
      recorder.look();
      if (Array.isArray(returned) && returned !== recorder.held.read()) {
        recorder.held = { name: "return", read: () => returned };
        recorder.look({ kind: "returns" });
      }
      return returned;
    } catch (error) {
      recorder.look();
      recorder.place = { line: execution.placeOf(error)?.line ?? recorder.place.line };
      throw error;
    } finally {
      if (!hasFoundArray) recorder.lost ??= "array";
      recorder.stop();
    }
  };
}
