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

/** `targets`: times less CPU for runManual than the fastest peer, and for runGraph than the stock graph. */
export const WORKLOADS = {
  article: { title: "Article, 1,370 chunks at once", replies: article, stream: true, targets: [3, 3] },
  paced: { title: "Article, a chunk every 10 ms", replies: article, stream: true, pace: 10, targets: [2, 1.5] },
  crowd: { title: "The same, 500 at once", replies: article, stream: true, pace: 10, crowd: 500, targets: [2, 1.5] },
  blocking: { title: "Article, blocking", replies: article, targets: [2, 1] },
  rounds20: { title: "20 rounds, 4 KB reasoning each", replies: () => rounds(20), stream: true, targets: [3, 2] },
  rounds200: { title: "200 rounds, 4 KB reasoning each", replies: () => rounds(200), stream: true, targets: [3, 2] },
  argument20: { title: "20 KB argument", replies: () => argument(20), stream: true, targets: [3, 3] },
  argument200: { title: "200 KB argument", replies: () => argument(200), stream: true, targets: [3, 3] },
  thought: { title: "32,000 chunks of reasoning", replies: () => thought(32_000), stream: true, targets: [3, 3] },
  calls10: { title: "10 calls in a reply, blocking", replies: () => calls(10), targets: [1, 1] },
  calls100: { title: "100 calls in a reply, blocking", replies: () => calls(100), targets: [1, 1] },
  rounds2000: { title: "2,000 rounds", replies: () => rounds(2000), stream: true, tenTimes: "rounds200" },
  argument2000: { title: "2 MB argument", replies: () => argument(2000), stream: true, tenTimes: "argument200" },
  thought10: {
    title: "320,000 chunks of reasoning",
    replies: () => thought(320_000),
    stream: true,
    tenTimes: "thought",
  },
  calls1000: { title: "1,000 calls in a reply", replies: () => calls(1000), tenTimes: "calls100" },
};

/** What a right run of these replies comes to. */
export function expectationOf(replies) {
  return {
    answer: answer.text.join(""),
    results: replies.flatMap((reply) => reply.calls ?? []).map((call) => call.result),
    characters: replies.flatMap((reply) => [reply.reasoning ?? [], reply.text ?? []].flat()).join("").length,
  };
}
