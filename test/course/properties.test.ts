import fc from "fast-check";
import stringWidth from "string-width";
import { toPlain } from "../../course/terminal/text.ts";
import { SIDES, toSteps } from "../../site/src/stepper/frames.ts";
import { seeded } from "../seeded.js";

test("prose for a terminal loses no text, fits its width, and starts no line with a closing mark", () => {
  const word = fc.constantFrom("模型", "工具，", "调用。", "（原文）", "“轮”", " model ", " `tool_call_id` ", " 42, ");
  fc.assert(
    fc.property(fc.array(word, { maxLength: 80 }), fc.integer({ min: 30, max: 100 }), (words, width) => {
      const text = `课${words.join("")}`;
      const lines = toPlain(text, width).split("\n");
      expect(lines.join("").replaceAll(" ", "")).toBe(text.replaceAll(" ", ""));
      expect(lines.filter((line) => stringWidth(line) > width || /^[，。）”]/.test(line))).toEqual([]);
    }),
    seeded(100),
  );
});

test("the stepper shows every frame of both sides once and in order, and their requests together", () => {
  const traceOf = (lengths) => ({
    frames: lengths.flatMap((length, round) => Array.from({ length }, (_, index) => ({ round, index }))),
  });
  const trace = fc.array(fc.integer({ min: 1, max: 8 }), { minLength: 1, maxLength: 6 }).map(traceOf);
  fc.assert(
    fc.property(fc.record({ manual: trace, graph: trace }), (recorded) => {
      const steps = toSteps(recorded);
      for (const side of SIDES) {
        expect(steps.flatMap((step) => (step[side].waits ? [] : step[side].frame))).toEqual(recorded[side].frames);
      }
      for (const { manual, graph } of steps.filter((step) => !step.manual.waits && !step.graph.waits)) {
        expect(manual.frame).toEqual(graph.frame);
      }
    }),
    seeded(100),
  );
});
