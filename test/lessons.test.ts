import { LESSONS } from "../scripts/lessons.mjs";
import { node } from "./processes.js";

const lesson = (...args) => node(["scripts/lesson.mjs", ...args.map(String)]);

test("with no number, the eight lessons are listed", async () => {
  expect((await lesson()).stdout.match(/^\d\. /gm)).toHaveLength(8);
});

test.each(LESSONS.map(({ number }) => number))(
  "lesson %i runs, and its check tells the exercise from the solution",
  async (number) => {
    const [open, solved] = await Promise.all([lesson(number), lesson(number, "--solved")]);
    expect([open, solved].filter(({ code }) => code !== 0).map(({ stderr }) => stderr)).toEqual([]);
    expect(open.stdout).toMatch(/^✗ Not yet/m);
    expect(solved.stdout).toMatch(/^✓ Correct/m);
  },
);

test("the lessons that just ran type-check", async () => {
  expect(await node(["node_modules/typescript/bin/tsc", "-p", "notebooks"])).toMatchObject({ code: 0, stdout: "" });
});
