// Each workload is the replies that the server gives, as lists of tokens.
const WORDS = ["我们", "需要", "调用", " the", " tool", "，", "然后", " and", " then", "。\n", " 3", "结果"];
const prose = (count) => Array.from({ length: count }, (_, index) => WORDS[(index * 7 + (index >> 4)) % WORDS.length]);
const inFours = (text) => text.match(/.{1,4}/gs);

const sum = (a, b) => ({ name: "add", tokens: inFours(JSON.stringify({ a, b })), result: String(a + b) });
const answer = { text: inFours("3乘2等于6，11加4等于15。") };

function article() {
  const calls = [{ name: "multiply", tokens: inFours('{"a": 3, "b": 2}'), result: "6" }, sum(11, 4)];
  const others = calls.reduce((count, call) => count + 1 + call.tokens.length, answer.text.length);
  return [{ reasoning: prose(1251), text: prose(1370 - 1251 - others), calls }, answer];
}

// 900 of these tokens are about 4 KB of UTF-8.
const rounds = (count) => [
  ...Array.from({ length: count }, (_, index) => ({ reasoning: prose(900), calls: [sum(index, 1)] })),
  answer,
];

function argument(kilobytes) {
  const text = 'A line of a file, with "quotes".\n'.repeat(kilobytes * 32).slice(0, kilobytes * 1000);
  return [
    {
      reasoning: prose(20),
      calls: [{ name: "count", tokens: inFours(JSON.stringify({ text })), result: String(text.length) }],
    },
    answer,
  ];
}

const thought = (tokens) => [{ reasoning: prose(tokens), calls: [sum(1, 2)] }, answer];
const calls = (count) => [
  { reasoning: prose(20), calls: Array.from({ length: count }, (_, index) => sum(index, 1)) },
  answer,
];

/** `targets`: times less CPU for runManual than the fastest peer; for runGraph than the stock graph; over fetch. */
export const WORKLOADS = {
  article: { title: "Two calls, 1,370 chunks at once", replies: article, stream: true, targets: [4, 7, 2.5] },
  paced: { title: "The same, a chunk every 10 ms", replies: article, stream: true, pace: 10, targets: [2, 1.5] },
  crowd: {
    title: "The same, paced, 500 at once",
    replies: article,
    stream: true,
    pace: 10,
    crowd: 500,
  },
  blocking: { title: "Two calls, blocking", replies: article, targets: [2, 1.5, 1] },
  rounds30: { title: "30 rounds, 4 KB reasoning each", replies: () => rounds(30), stream: true, targets: [3, 5, 2] },
  argument60: { title: "60 KB argument", replies: () => argument(60), stream: true, targets: [7, 50] },
  thought: { title: "32,000 chunks of reasoning", replies: () => thought(32_000), stream: true, targets: [3, 3] },
  calls40: { title: "40 calls in a reply, blocking", replies: () => calls(40), targets: [1, 1.5] },
  rounds300: { title: "300 rounds", replies: () => rounds(300), stream: true, tenTimes: "rounds30" },
  argument600: { title: "600 KB argument", replies: () => argument(600), stream: true, tenTimes: "argument60" },
  thought10: {
    title: "320,000 chunks of reasoning",
    replies: () => thought(320_000),
    stream: true,
    tenTimes: "thought",
  },
  calls400: { title: "400 calls in a reply", replies: () => calls(400), tenTimes: "calls40" },
};

/** What a right run of these replies comes to. */
export function expectationOf(replies) {
  return {
    answer: answer.text.join(""),
    results: replies.flatMap((reply) => reply.calls ?? []).map((call) => call.result),
    characters: replies.flatMap((reply) => [reply.reasoning ?? [], reply.text ?? []].flat()).join("").length,
  };
}
