import type { Difference, Ending } from "deepseek-tool-loop/testing";
import { useLanguage } from "../words.ts";
import type { Frame } from "./frames.ts";

const callsOf = ({ messages }: Frame) => messages.at(-1)?.calls.filter(({ usable }) => usable).length ?? 0;
const addsResults = ({ messages }: Frame) => messages.at(-1)?.role === "tool";
const targetOf = ({ edge }: Frame) => edge!.target.replace("__end__", "END");
const count = (number: number, noun: string) => `${number} ${noun}${number === 1 ? "" : "s"}`;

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
  request: (round: number) => `HTTP request ${round}`,
  reply: "Its reply",
  newPart: "new",
  nothingYet: "No request has been sent yet.",
  waits: "Waits for the other side.",
  same: "No difference in messages, requests, tool order or ending.",
  showDifference: "Go to that step",
  differsIn: {
    messages: (index) => `First difference: message ${index}`,
    requests: (index) => `First difference: request ${index + 1}`,
    tools: () => "First difference: how the tools ran",
    ending: () => "First difference: how they ended",
  } as Record<Difference["in"], (index: number) => string>,
  captions: {
    start: () => "The user's question goes into the message array.",
    request: ({ messages }) =>
      `Sends the whole history, ${count(messages.length, "message")}, with the tools' descriptions.`,
    reply: () => "The model's reply arrives. It is only text: the model runs nothing.",
    append: (frame) =>
      (frame.node ? "The reducer appends " : "Appends ") +
      (addsResults(frame) ? "each finished result, under its call's id." : "the reply to the message array."),
    decide: (frame) =>
      (callsOf(frame) ? `The reply has ${count(callsOf(frame), "call")}` : "The reply has no calls to run") +
      (frame.edge ? `, so the edge leads to ${targetOf(frame)}.` : callsOf(frame) ? ", so the loop goes on." : "."),
    again: (frame) => `The edge leads from ${frame.edge!.source} to ${targetOf(frame)}.`,
    call: ({ call }) => `Starts ${call}.`,
    returned: ({ call }) => `${call} has returned.`,
    threw: ({ call }) => `${call} has thrown an error.`,
  } as Captions,
  endings: {
    answer: () => "Finished, with an answer.",
    no_answer: () => "Finished with no answer, and no error.",
    error: (text) => `Ended with an error: ${text}`,
    crash: (text) => `Crashed: ${text}`,
    never_ends: () => "It would never end, so it was stopped.",
  } as Record<Ending["type"], (text: string) => string>,
};

const CHINESE: typeof ENGLISH = {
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
  request: (round) => `第 ${round} 次 HTTP 请求`,
  reply: "回复",
  newPart: "新增",
  nothingYet: "还没有发出请求。",
  waits: "等另一边走完这一轮。",
  same: "两边的消息、请求、工具顺序和结局完全一致。",
  showDifference: "跳到那一步",
  differsIn: {
    messages: (index) => `第一处差异：${index} 号消息`,
    requests: (index) => `第一处差异：第 ${index + 1} 次请求`,
    tools: () => "第一处差异：工具的运行方式",
    ending: () => "第一处差异：结束的方式",
  },
  captions: {
    start: () => "用户的问题放进了消息数组。",
    request: ({ messages }) => `把完整的历史（${messages.length} 条消息）连同工具说明一起发给模型。`,
    reply: () => "模型回复了。它只是回了一段文字，并没有运行任何工具。",
    append: (frame) =>
      (frame.node ? "归并函数" : "") +
      (addsResults(frame) ? "把结果追加进去，编号和调用一致。" : "把这条回复追加到消息数组。"),
    decide: (frame) =>
      (callsOf(frame) ? `回复里有 ${callsOf(frame)} 个调用` : "回复里没有可运行的调用") +
      (frame.edge ? `，条件边通向 ${targetOf(frame)}。` : callsOf(frame) ? "，循环继续。" : "。"),
    again: (frame) => `沿着边从 ${frame.edge!.source} 走到 ${targetOf(frame)}。`,
    call: ({ call }) => `开始运行 ${call}。`,
    returned: ({ call }) => `${call} 返回了结果。`,
    threw: ({ call }) => `${call} 抛出了异常。`,
  },
  endings: {
    answer: () => "结束，得到了回答。",
    no_answer: () => "结束了，可是既没有回答，也没有报错。",
    error: (text) => `报错结束：${text}`,
    crash: (text) => `崩溃了：${text}`,
    never_ends: () => "它永远不会结束，已被强行停止。",
  },
};

export const useStepperWords = () => (useLanguage() === "zh" ? CHINESE : ENGLISH);
