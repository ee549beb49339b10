import type { Difference, Ending } from "deepseek-tool-loop/testing";
import { explained } from "../../../course/meanings.ts";
import { useLanguage } from "../words.ts";
import type { Frame, Trace } from "./frames.ts";

const nameOf = (node: string) => node.replace(/^__(start|end)__$/, (_, name: string) => name.toUpperCase());
const addedBy = ({ messages, newFrom }: Frame) => messages.length - newFrom!;
const count = (number: number, noun: string) => `${number} ${noun}${number === 1 ? "" : "s"}`;

const lastReply = ({ replyCalls: calls }: Frame) =>
  calls === undefined ? "" : `The last reply has ${calls ? count(calls, "call") : "no calls"}. `;
const lastReplyInChinese = ({ replyCalls: calls }: Frame) =>
  calls === undefined ? "" : `最近的回复里${calls ? `有 ${calls} 个` : "没有"}调用。`;

const endsWithReply = ({ messages }: Frame) => messages.at(-1)?.role === "assistant";

type Captions = Record<Exclude<Frame["kind"], "end">, (frame: Frame) => string>;

const ENGLISH = {
  sides: { manual: "Manual loop", graph: "LangGraph" },
  scenario: "Scenario",
  question: "Question",
  ownQuestion: "Your own question",
  first: "First step",
  back: "Step back",
  play: "Play",
  pause: "Pause",
  forward: "Step forward",
  last: "Last step",
  step: "Step",
  editable: "You can edit this",
  edited: "Something has changed. Press Run to see what it does.",
  loading: "Running both…",
  messages: "The message array",
  returned: "The array that is returned",
  request: (round: number) => `HTTP request ${round}`,
  reply: "Its reply",
  newPart: "new",
  nothingYet: "No request has been sent yet.",
  waits: "Waits for the other side.",
  same: "No difference in messages, requests, tool order or ending.",
  differ: "The two sides differ, at the steps marked ≠.",
  showDifference: "Go to that step",
  firstDifference: "First difference: ",
  laterDifference: "After that: ",
  differsIn: {
    messages: (index) => `message ${index}`,
    requests: (index) => `request ${index + 1}`,
    tools: () => "how the tools ran",
    ending: () => "how they ended",
  } as Record<Difference["in"], (index: number) => string>,
  noMessage: "no such message",
  resultOf: (call: string | undefined) => (call ? `the result of ${call}` : "a result with an id that no call has"),
  errorMark: (isError: boolean): string => (isError ? 'marked with status: "error"' : "not marked as an error"),
  reasoning: (text: string) => (text ? `has the reasoning ${JSON.stringify(text)}` : "has no reasoning"),
  offers: (names: string) => (names ? `offers the tools ${names}` : "offers no tools"),
  sentAt: (index: number, value: string) => `its message ${index}: ${value}`,
  timing: (call: string, isEarly: boolean) =>
    `starts ${call} ${isEarly ? "while an earlier call is still running" : "after the earlier calls have finished"}`,
  lost: {
    array: "The stepper cannot find this code's message array. It shows the last one that it knew.",
    together: "This graph runs several nodes at once. The stepper cannot tell which of them does each step.",
    steps: "This run has too many steps. The stepper stopped following it before its end.",
  } as Record<NonNullable<Trace["lost"]>, string>,
  captions: {
    start: () => "The user's question goes into the message array.",
    request: ({ sent }) =>
      (sent!.isWhole
        ? `Sends the whole array, ${count(sent!.count, "message")}, `
        : `Sends ${count(sent!.count, "message")}, not the same as the array below, `) +
      (sent!.hasTools ? "with the tools' descriptions." : "with no tools."),
    reply: ({ status }) =>
      status === 200
        ? "The model's reply arrives. It is only text: the model runs nothing."
        : `The server refuses the request, with HTTP ${status}.`,
    append: (frame) =>
      (frame.byReducer ? "The reducer appends " : "Appends ") +
      {
        reply: "the reply to the message array.",
        results: `${count(addedBy(frame), "result")}, ${addedBy(frame) > 1 ? "each " : ""}under its call's id.`,
        others: `${count(addedBy(frame), "item")} to the message array.`,
      }[frame.added!],
    change: ({ messages, newFrom }) =>
      `The array changes from place ${newFrom} on. It now holds ${count(messages.length, "item")}.`,
    returns: ({ messages }) => `Returns another array, of ${count(messages.length, "item")}.`,
    test: (frame) => `${lastReply(frame)}${frame.test!.text} is ${frame.test!.isTrue}.`,
    branch: (frame) =>
      (endsWithReply(frame) ? lastReply(frame) : "The state's last message is not a reply. ") +
      (frame.unknownTarget
        ? `The conditional edge returns "${frame.unknownTarget}". No node has that name, so the run ends.`
        : `The conditional edge leads to ${nameOf(frame.edge!.target)}.`),
    edge: ({ edge }) => `The edge leads from ${edge!.source} to ${nameOf(edge!.target)}.`,
    move: ({ edge }) => `After ${edge!.source}, the run goes to ${nameOf(edge!.target)}.`,
    idle: ({ node }) => `The node ${node} has finished, and the messages are as they were.`,
    call: ({ call }) => `Starts ${call}.`,
    returned: ({ call }) => `${call} has returned.`,
    threw: ({ call }) => `${call} has thrown an error.`,
  } as Captions,
  endings: {
    answer: () => "Finished, with an answer.",
    no_answer: () => "Finished with no answer, and no error.",
    error: (text) => `Ended with an error: ${text}`,
    crash: (text) => `Crashed: ${text}`,
    never_ends: () => "It did not end, so it was stopped.",
  } as Record<Ending["type"], (text: string) => string>,
};

export type StepperWords = typeof ENGLISH;

const CHINESE: StepperWords = {
  sides: { manual: "手写循环", graph: "LangGraph" },
  scenario: "场景",
  question: "问题",
  ownQuestion: "你自己的问题",
  first: "第一步",
  back: "上一步",
  play: "播放",
  pause: "暂停",
  forward: "下一步",
  last: "最后一步",
  step: "步骤",
  editable: "代码可以直接改",
  edited: "内容已经改动，点“运行”看看效果。",
  loading: "两边都在运行……",
  messages: "消息数组",
  returned: "返回的数组",
  request: (round) => `第 ${round} 次 HTTP 请求`,
  reply: "回复",
  newPart: "新增",
  nothingYet: "还没有发出请求。",
  waits: "等另一边走完这一轮。",
  same: "两边的消息、请求、工具顺序和结局完全一致。",
  differ: "两边有差异，出现在标着 ≠ 的步骤。",
  showDifference: "跳到那一步",
  firstDifference: "第一处差异：",
  laterDifference: "随后：",
  differsIn: {
    messages: (index) => `${index} 号消息`,
    requests: (index) => `第 ${index + 1} 次请求`,
    tools: () => "工具的运行方式",
    ending: () => "结束的方式",
  },
  noMessage: "没有这条消息",
  resultOf: (call) => (call ? `是 ${call} 的结果` : "这条结果的编号对不上任何调用"),
  errorMark: (isError) => (isError ? '标记了 status: "error"' : "没有标记为出错"),
  reasoning: (text) => (text ? `带着思考内容 ${JSON.stringify(text)}` : "没有思考内容"),
  offers: (names) => (names ? `提供了工具 ${names}` : "没有提供工具"),
  sentAt: (index, value) => `其中的 ${index} 号消息：${value}`,
  timing: (call, isEarly) =>
    isEarly ? `前面的调用还没结束，就启动了 ${call}` : `等前面的调用结束之后，才启动 ${call}`,
  lost: {
    array: "单步演示找不到这段代码的消息数组，显示的是它最后见到的那一个。",
    together: "这张图会同时运行好几个节点，单步演示分不清每一步是哪个节点做的。",
    steps: "这次运行的步骤太多，单步演示没有跟到最后。",
  },
  captions: {
    start: () => "用户的问题放进了消息数组。",
    request: ({ sent }) =>
      (sent!.isWhole
        ? `把整个数组（${sent!.count} 条消息）发给模型，`
        : `发给模型 ${sent!.count} 条消息，和下面的数组不一样，`) +
      (sent!.hasTools ? "并附上工具说明。" : "没有附上工具。"),
    reply: ({ status }) =>
      status === 200
        ? "模型回复了。它只是回了一段文字，并没有运行任何工具。"
        : `服务器拒绝了这次请求（HTTP ${status}）。`,
    append: (frame) =>
      (frame.byReducer ? "归并函数" : "") +
      {
        reply: "把这条回复追加到消息数组。",
        results: `把 ${addedBy(frame)} 个结果追加进去，编号和调用一致。`,
        others: `往消息数组里追加了 ${addedBy(frame)} 项。`,
      }[frame.added!],
    change: ({ messages, newFrom }) => `数组从 ${newFrom} 号位置起变了，现在有 ${messages.length} 项。`,
    returns: ({ messages }) => `返回的是另一个数组，有 ${messages.length} 项。`,
    test: (frame) => `${lastReplyInChinese(frame)}条件 ${frame.test!.text} ${frame.test!.isTrue ? "成立" : "不成立"}。`,
    branch: (frame) =>
      (endsWithReply(frame) ? lastReplyInChinese(frame) : "状态里的最后一条消息不是模型的回复。") +
      (frame.unknownTarget
        ? `条件边返回了 "${frame.unknownTarget}"，可是没有叫这个名字的节点，所以运行结束。`
        : `条件边通向 ${nameOf(frame.edge!.target)}。`),
    edge: ({ edge }) => `沿着边从 ${edge!.source} 走到 ${nameOf(edge!.target)}。`,
    move: ({ edge }) => `${edge!.source} 之后，运行到了 ${nameOf(edge!.target)}。`,
    idle: ({ node }) => `节点 ${node} 运行完了，消息没有任何变化。`,
    call: ({ call }) => `开始运行 ${call}。`,
    returned: ({ call }) => `${call} 返回了结果。`,
    threw: ({ call }) => `${call} 抛出了异常。`,
  },
  endings: {
    answer: () => "结束，得到了回答。",
    no_answer: () => "结束了，可是既没有回答，也没有报错。",
    error: (text) => `报错结束：${explained(text, "zh")}`,
    crash: (text) => `崩溃了：${explained(text, "zh")}`,
    never_ends: () => "它一直没有结束，已被强行停止。",
  },
};

export const STEPPER_WORDS = { en: ENGLISH, zh: CHINESE };
export const useStepperWords = () => STEPPER_WORDS[useLanguage()];
