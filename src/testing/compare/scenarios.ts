import { tool } from "@langchain/core/tools";
import { z } from "zod/v4";
import { sleep } from "../../support/abort.js";
import { add, multiply } from "../../tutorial/tools.js";
import type { Responder, Step } from "../fake-server/script.js";
import type { Expectation } from "./report.js";
import type { CompareOptions, GradeVerdict } from "./types.js";

export interface Scenario {
  name: string;
  about: string;
  /** For `compareLoops`. Tools are made anew for each loop, since some hold state. */
  options: Pick<CompareOptions, "messages" | "followUps" | "script"> & {
    tools: Extract<CompareOptions["tools"], () => unknown>;
  };
  /** What a right loop answers. Without it, no answer can be had. */
  answer?: RegExp;
  /** The verdict on a loop that gives up at this scenario's difficulty. */
  giveUp?: GradeVerdict;
  /** A call fails here. A result that holds these words gives the reason. */
  reason?: RegExp;
  /** What the plain pair does. The guarded pair must always be the same. */
  plain: Expectation;
}

const tools = () => [multiply, add];
const asks = (name: string, args: Record<string, unknown> | string, id?: string): Step => ({
  calls: [{ name, args, id }],
});
const asksBoth = (...names: string[]): Step => ({ calls: names.map((name) => ({ name })) });
const sevenTimesSix = asks("multiply", { a: 7, b: 6 });
const quotesResult: Responder = ({ messages }) => `The tool said: ${messages.at(-1)!.content as string}`;

const readOnly = { annotations: { readOnlyHint: true } };
const simple = (name: string, run: () => unknown, metadata = {}) =>
  tool(run, { name, description: name, schema: z.object({}), metadata });
const SLOW = 60;

const CITIES = ["Harbin", "Sanya"];
const temperature = tool(({ city }) => (city === "Harbin" ? sleep(SLOW).then(() => "-20 °C") : "28 °C"), {
  name: "temperature",
  description: "The temperature in a city.",
  schema: z.object({ city: z.string() }),
  metadata: readOnly,
});
const readsById: Responder = ({ messages }) => {
  const resultOf = (index: number) =>
    messages.find(({ tool_call_id: id }) => id === `call_${index}`)?.content as string;
  return `${CITIES.map((city, index) => `${city}: ${resultOf(index)}`).join(", ")}.`;
};

const doublesLastAnswer: Responder = ({ messages }) => {
  const last = messages.findLast(({ role, content }) => role === "assistant" && content)?.content;
  const number = typeof last === "string" && /\d+/.exec(last)?.[0];
  return number ? asks("multiply", { a: Number(number), b: 2 }) : "Double what? I see no earlier answer.";
};

export const SCENARIOS: Scenario[] = [
  {
    name: "article",
    about: "The tutorial's question: two calls in one reply.",
    options: { tools, messages: "3乘2等于多少？11加4等于多少?" },
    answer: /= 6，.*= 15/,
    plain: "same",
  },
  {
    name: "chain",
    about: "The second call needs the first one's result.",
    options: { tools, messages: "(12+30)*2" },
    answer: /= 84/,
    plain: "same",
  },
  {
    name: "text-and-call",
    about: "The model says what it will do, and asks for a tool in the same reply.",
    options: {
      tools,
      messages: "7*6",
      script: [{ text: "Let me work that out.", calls: [{ name: "multiply", args: { a: 7, b: 6 } }] }, quotesResult],
    },
    answer: /: 42$/,
    giveUp: "stops_at_text",
    plain: "same",
  },
  {
    name: "second-turn",
    about: "The user asks a second question, which refers to the first answer.",
    options: {
      tools,
      messages: "7*6",
      followUps: ["Now double it."],
      script: [sevenTimesSix, quotesResult, doublesLastAnswer, quotesResult],
    },
    answer: /: 84$/,
    plain: "same",
  },
  {
    name: "swapped-ids",
    about: "Two calls to one tool, of which the second finishes first. Only the id joins a result to its call.",
    options: {
      tools: () => [temperature],
      messages: "How warm are Harbin and Sanya?",
      script: [
        { calls: CITIES.map((city, index) => ({ name: "temperature", args: { city }, id: `call_${index}` })) },
        readsById,
      ],
    },
    answer: /^Harbin: -20 °C, Sanya: 28 °C/,
    plain: "differs, because ToolNode runs the calls at the same time; both keep the ids right",
  },
  {
    name: "dropped-reasoning",
    about: "The model makes a plan in its reasoning, and needs that back to go on.",
    options: {
      tools,
      messages: "Multiply 7 by 6, and add a number of your choice.",
      script: [
        { reasoning: "I will add 8.", calls: [{ name: "multiply", args: { a: 7, b: 6 } }] },
        ({ messages }) =>
          messages.some((message) => message.reasoning_content)
            ? asks("add", { a: 42, b: 8 })
            : "I no longer know which number I chose.",
        quotesResult,
      ],
    },
    answer: /: 50$/,
    plain: "same",
  },
  {
    name: "long-task",
    about: "A task that really needs 15 rounds.",
    options: { tools, messages: Array(16).fill(1).join("+") },
    answer: /= 16/,
    giveUp: "limit_too_low",
    plain: "differs, because LangGraph's default recursion limit stops the graph early",
  },
  {
    name: "never-stops",
    about: "The model asks for a tool in every reply, and never answers.",
    options: {
      tools,
      messages: "Count for ever.",
      script: ({ messages }) => asks("add", { a: messages.length >> 1, b: 1 }),
    },
    plain: "differs, because the loop never ends, while LangGraph's recursion limit stops the graph",
  },
  {
    name: "tool-throws",
    about: "The tool throws an error.",
    options: {
      tools: () => [simple("fetch_report", () => Promise.reject(new Error("The archive is closed.")))],
      messages: "Fetch the report.",
      script: [asks("fetch_report", {}), quotesResult],
    },
    answer: /^The tool said: \S/,
    giveUp: "tool_error",
    reason: /archive is closed/i,
    plain: "differs, because the loop crashes, while ToolNode tells the model",
  },
  {
    name: "unknown-tool",
    about: "The model asks for a tool that does not exist, then for the right one.",
    options: { tools, messages: "7*6", script: [asks("times", { a: 7, b: 6 }), sevenTimesSix, quotesResult] },
    answer: /: 42$/,
    giveUp: "unknown_tool",
    reason: /times|multiply/,
    plain: "differs, because the loop crashes, while ToolNode lets the model try again",
  },
  {
    name: "wrong-type",
    about: "The model sends strings for integers, then corrects itself.",
    options: { tools, messages: "7*6", script: [asks("multiply", { a: "7", b: "6" }), sevenTimesSix, quotesResult] },
    answer: /: 42$/,
    giveUp: "bad_arguments",
    reason: /schema|expected|number|integer/i,
    plain: "differs, because the loop crashes, while ToolNode passes the schema error on",
  },
  {
    name: "bad-json",
    about:
      "The arguments are not JSON. In the plain pair, the client repeats the request. In the guarded pair, the model gets an error result.",
    options: { tools, messages: "7*6", script: [asks("multiply", '{"a":7,"b":}'), sevenTimesSix, quotesResult] },
    answer: /: 42$/,
    giveUp: "invalid_call",
    reason: /JSON|schema|expected/i,
    plain: "same",
  },
  {
    name: "save-then-load",
    about: "A slow save and a load in one reply.",
    options: {
      tools() {
        let note = "nothing";
        const save = () => sleep(SLOW).then(() => ((note = "the note"), "saved"));
        return [simple("save", save), simple("load", () => note, readOnly)];
      },
      messages: "Save the note, then read it back.",
      script: [asksBoth("save", "load"), quotesResult],
    },
    answer: /: the note$/,
    plain: "differs, because ToolNode runs both at once, so load reads too early",
  },
  {
    name: "slow-reads",
    about: "Two read-only tools, of which the first is slower.",
    options: {
      tools: () => [
        simple("weather", () => sleep(SLOW).then(() => "sunny"), readOnly),
        simple("time", () => sleep(SLOW / 3).then(() => "noon"), readOnly),
      ],
      messages: "Get the weather and the time.",
      script: [asksBoth("weather", "time"), quotesResult],
    },
    answer: /: (noon|sunny)$/,
    plain: "differs, because the loop is serial and ToolNode is concurrent",
  },
  {
    name: "repeated-id",
    about: "The model uses one call id twice. SafeChatDeepSeek renames it for all four loops.",
    options: {
      tools,
      messages: "(3+4)*6",
      script: [asks("add", { a: 3, b: 4 }, "call_0"), asks("multiply", { a: 7, b: 6 }, "call_0"), quotesResult],
    },
    answer: /: 42$/,
    plain: "same",
  },
  {
    name: "cut-reply",
    about: "The token limit cuts 1200 to 12. SafeChatDeepSeek lets no loop run the call.",
    options: {
      tools,
      messages: "3*1200",
      script: () => ({ calls: [{ name: "multiply", args: '{"a":3,"b":12' }], finishReason: "length" }),
    },
    plain: "same",
  },
];
