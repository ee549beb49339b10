export const TOOLS = `import { tool } from "@langchain/core/tools";
import { z } from "zod";
export const weather = tool(({ city }) => (console.log("noise"), setInterval(() => {}, 999), city + " 晴"), {
  name: "weather", description: "Weather", schema: z.object({ city: z.string().describe("A city") }) });`;

/** The command failed with one line on stderr, apart from its notices. */
export function expectLine({ code, stdout, stderr }, exitCode, words) {
  expect([code, stdout]).toEqual([exitCode, ""]);
  expect(stderr.split("\n").filter((line) => line && !/^(Practice model|Retry|Scenarios run)/.test(line))).toEqual([
    expect.stringMatching(words),
  ]);
}
