// The conversations on which a loop or a graph is tried, and the tools that they ask for.
import { AIMessage, type BaseMessage, HumanMessage } from "@langchain/core/messages";
import { type StructuredToolInterface, tool } from "@langchain/core/tools";
import type { Step } from "deepseek-tool-loop/testing";
import { z } from "zod";
import type { Words } from "../language.ts";
import { Dice, callId, simplerLists } from "./cases.ts";

const WORK: Record<string, (item: string) => unknown> = {
  price: (item) => `${item}: ${item.length * 4} yuan`,
  priceList: (item) => ({ item, sizes: ["S", "L"], about: "A long line, with Spaces at its end. ".repeat(30) }),
  stock: (item) => item.length - 3,
  getNote: () => "",
  slowLookup: (item) => new Promise((resolve) => setTimeout(resolve, 1, `found ${item}`)),
  failingReport: (item) => Promise.reject(new Error(reportError(item))),
};

export const reportError = (item: unknown) => `The ${String(item)} report is locked.`;

/** `onRun` is told when a tool's function starts, and may return what to do when it ends. */
export const freshTools = (onRun: (call: Call) => () => void): StructuredToolInterface[] =>
  Object.entries(WORK).map(([name, work]) => {
    const run = async ({ item }: { item: string }) => {
      const onEnd = onRun({ name, item });
      try {
        return await work(item);
      } finally {
        onEnd();
      }
    };
    return tool(run, { name, description: name, schema: z.object({ item: z.string() }) });
  });

export interface Call {
  name: string;
  item: string | number;
}

export interface Round {
  calls: Call[];
  /** The reply has text beside its calls. */
  speaks: boolean;
}

export interface Conversation {
  /** An earlier question and its answer come first. */
  continues: boolean;
  rounds: Round[];
}

export const FAULTS = {
  throws: { name: "failingReport", item: "tea" },
  unknownTool: { name: "noSuchTool", item: "tea" },
  wrongArguments: { name: "price", item: 7 },
} satisfies Record<string, Call>;

const PLAIN: Call = { name: "price", item: "tea" };
const ITEMS = ["tea", "rice", "noodles"];
const [RANDOM_CONVERSATIONS, LONG_TASK_ROUNDS, WIDE_REPLY_CALLS] = [16, 15, 8];
const [QUESTION, ASIDE, ANSWER] = ["Go.", "One moment.", "Done."];

/** The short ones come first, since most mistakes show in them. */
export function conversationsWith(faults: Call[]): Conversation[] {
  const dice = new Dice();
  const working = ["price", "priceList", "stock", "getNote", "slowLookup"].map((name) => ({ ...PLAIN, name }));
  const kinds = [...working, ...faults];
  const anyCall = () => {
    const call = dice.pick(kinds);
    return typeof call.item === "string" ? { ...call, item: dice.pick(ITEMS) } : call;
  };
  const of = (...rounds: Call[][]) => ({ continues: false, rounds: rounds.map((calls) => ({ calls, speaks: false })) });
  return [
    of(),
    ...kinds.map((call) => of([call, PLAIN])),
    ...Array.from({ length: RANDOM_CONVERSATIONS }, () => ({
      continues: dice.pick([true, false]),
      rounds: dice.list(1, 4, () => ({ calls: dice.list(1, 4, anyCall), speaks: dice.pick([true, false]) })),
    })),
    of(Array.from({ length: WIDE_REPLY_CALLS }, anyCall)),
    of(...Array.from({ length: LONG_TASK_ROUNDS }, () => [PLAIN])),
  ];
}

const simplerRounds = ({ calls, speaks }: Round): Round[] => [
  ...(speaks ? [{ calls, speaks: false }] : []),
  ...simplerLists(calls, (call) => (describeCall(call) === describeCall(PLAIN) ? [] : [PLAIN]))
    .filter((each) => each.length > 0)
    .map((each) => ({ calls: each, speaks })),
];

export function simplerConversations({ continues, rounds }: Conversation): Conversation[] {
  const all = simplerLists(rounds, simplerRounds).map((each) => ({ continues, rounds: each }));
  const distinct = [...new Map(all.map((each) => [JSON.stringify(each), each])).values()];
  return continues ? [{ continues: false, rounds }, ...distinct] : distinct;
}

export const openingOf = ({ continues }: Conversation): BaseMessage[] => [
  ...(continues
    ? [
        new HumanMessage("Hi."),
        new AIMessage({ content: "Hello.", additional_kwargs: { reasoning_content: "Greet." } }),
      ]
    : []),
  new HumanMessage(QUESTION),
];

export const callsById = ({ rounds }: Conversation) =>
  new Map(rounds.flatMap(({ calls }) => calls).map((call, serial) => [callId(serial), call]));

export function scriptOf({ rounds }: Conversation): Step[] {
  let serial = 0;
  const asks = ({ calls, speaks }: Round): Step => ({
    text: speaks ? ASIDE : "",
    reasoning: "I need a tool.",
    calls: calls.map(({ name, item }) => ({ id: callId(serial++), name, args: { item } })),
  });
  return [...rounds.map(asks), { text: ANSWER, reasoning: "I can answer." }];
}

export const describeCall = ({ name, item }: Call) => `${name}(${JSON.stringify({ item })})`;

const NOTES: [(call: Call) => boolean, Words][] = [
  [({ name }) => name === FAULTS.throws.name, { en: "failingReport throws.", zh: "failingReport 会抛出异常。" }],
  [
    ({ name }) => name === FAULTS.unknownTool.name,
    { en: "noSuchTool is not among the tools.", zh: "tools 里没有 noSuchTool。" },
  ],
  [
    ({ item }) => typeof item !== "string",
    { en: "The schema wants a string for item.", zh: "按参数结构，item 应该是字符串。" },
  ],
  [({ name }) => name === "slowLookup", { en: "slowLookup takes a while.", zh: "slowLookup 要过一会儿才返回。" }],
];
const IN_CHINESE: Record<string, string> = {
  [QUESTION]: "开始吧",
  [ASIDE]: "稍等",
  [ANSWER]: "办好了",
  "Hi.": "你好",
  "Hello.": "你好",
};

export function describeConversation({ continues, rounds }: Conversation): Words {
  const notes = NOTES.filter(([applies]) => rounds.some(({ calls }) => calls.some(applies))).map(([, note]) => note);
  const lines = (user: string, model: string, quote: (text: string) => string, times: string) => {
    const replies = rounds.map(({ calls, speaks }) =>
      [...(speaks ? [quote(ASIDE)] : []), ...calls.map(describeCall)].join(" + "),
    );
    const isFolded = replies.length > 3 && new Set(replies).size === 1;
    return [
      ...(continues ? [user + quote("Hi."), model + quote("Hello.")] : []),
      user + quote(QUESTION),
      ...(isFolded ? [`${replies[0]} ${times}`] : replies).map((reply) => model + reply),
      model + quote(ANSWER),
    ].map((line) => `  ${line}`);
  };
  const en = lines("user:  ", "model: ", (text) => `"${text}"`, `(${rounds.length} replies like this)`);
  const zh = lines(
    "用户：",
    "模型：",
    (text) => `"${text}"（${IN_CHINESE[text]}）`,
    `（这样的回复共 ${rounds.length} 条）`,
  );
  return {
    en: ["The smallest conversation that shows it:", ...en, ...notes.map((note) => note.en)].join("\n"),
    zh: ["能重现这个问题的最短对话：", ...zh, ...notes.map((note) => note.zh)].join("\n"),
  };
}
