import { tool } from "@langchain/core/tools";
import { z } from "zod/v4";
import type { Pair } from "../display/comparison.js";
import type { Responder, Step } from "../offline/script.js";
import { sleep } from "../support/abort.js";
import type { Tool } from "../tools/wrap.js";
import { add, multiply } from "../tutorial/tools.js";

export interface Scenario {
  name: string;
  about: string;
  question: string;
  /** Made anew for each loop, since some hold state. Default: multiply and add. */
  tools?: () => Tool[];
  /** Default: the practice model. */
  script?: (Step | Responder)[];
  /** What the plain pair does. The guarded pair must always be the same. */
  plain: Pair["expected"];
}

export const arithmetic = () => [multiply, add];

const asks = (name: string, args: Record<string, unknown> | string, id?: string): Step => ({
  calls: [{ name, args, id }],
});
const asksBoth = (...names: string[]): Step => ({ calls: names.map((name) => ({ name })) });
const quotesResult: Responder = ({ messages }) => `The tool said: ${messages.at(-1)!.content as string}`;
const sevenTimesSix = asks("multiply", { a: 7, b: 6 });
const simple = (name: string, run: () => unknown, readOnlyHint = false) =>
  tool(run, { name, description: name, schema: z.object({}), metadata: { annotations: { readOnlyHint } } });
const SLOW = 150;

export const SCENARIOS: Scenario[] = [
  {
    name: "article",
    about: "The tutorial's question: two calls in one reply.",
    question: "3乘2等于多少？11加4等于多少?",
    plain: "same",
  },
  { name: "chain", about: "The second call needs the first one's result.", question: "(12+30)*2", plain: "same" },
  {
    name: "long-task",
    about: "An honest task of 15 rounds.",
    question: Array(16).fill(1).join("+"),
    plain: "differs, because LangGraph's default recursion limit stops the graph early",
  },
  {
    name: "tool-throws",
    about: "The tool throws an error.",
    question: "Fetch the report.",
    tools: () => [simple("fetch_report", () => Promise.reject(new Error("The archive is closed.")))],
    script: [asks("fetch_report", {}), quotesResult],
    plain: "differs, because the loop crashes, while ToolNode tells the model",
  },
  {
    name: "unknown-tool",
    about: "The model asks for a tool that does not exist, then for the right one.",
    question: "7*6",
    script: [asks("times", { a: 7, b: 6 }), sevenTimesSix, quotesResult],
    plain: "differs, because the loop crashes, while ToolNode lets the model try again",
  },
  {
    name: "wrong-type",
    about: "The model sends strings for integers, then corrects itself.",
    question: "7*6",
    script: [asks("multiply", { a: "7", b: "6" }), sevenTimesSix, quotesResult],
    plain: "differs, because the loop crashes, while ToolNode passes the schema error on",
  },
  {
    name: "bad-json",
    about: "The arguments are not JSON. Both plain loops overlook the call and stop with no answer.",
    question: "7*6",
    script: [asks("multiply", '{"a":7,"b":}'), sevenTimesSix, quotesResult],
    plain: "same",
  },
  {
    name: "save-then-load",
    about: "A slow save and a load in one reply.",
    question: "Save the note, then read it back.",
    tools() {
      let note = "nothing";
      const save = () => sleep(SLOW).then(() => ((note = "the note"), "saved"));
      return [simple("save", save), simple("load", () => note, true)];
    },
    script: [asksBoth("save", "load"), quotesResult],
    plain: "differs, because ToolNode runs both at once, so load reads too early",
  },
  {
    name: "slow-reads",
    about: "Two read-only tools, of which the first is slower.",
    question: "Get the weather and the time.",
    tools: () => [
      simple("weather", () => sleep(SLOW).then(() => "sunny"), true),
      simple("time", () => sleep(SLOW / 5).then(() => "noon"), true),
    ],
    script: [asksBoth("weather", "time"), quotesResult],
    plain: "differs, because the loop is serial and ToolNode is concurrent",
  },
  {
    name: "repeated-id",
    about: "The model uses one call id twice. SafeChatDeepSeek renames it for all four loops.",
    question: "(3+4)*6",
    script: [asks("add", { a: 3, b: 4 }, "call_0"), asks("multiply", { a: 7, b: 6 }, "call_0"), quotesResult],
    plain: "same",
  },
  {
    name: "cut-reply",
    about: "The token limit cuts 1200 to 12. SafeChatDeepSeek lets no loop run the call.",
    question: "3*1200",
    script: [{ calls: [{ name: "multiply", args: '{"a":3,"b":12' }], finishReason: "length" }],
    plain: "same",
  },
];
