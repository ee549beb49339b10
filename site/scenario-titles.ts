import type { Words } from "../course/language.ts";

/** By the names that the compare command has for them. */
export const SCENARIO_TITLES: Record<string, Words> = {
  article: { en: "The article: 3×2 and 11+4", zh: "原文的问题" },
  chain: { en: "One call needs another's result", zh: "后一个调用依赖前一个" },
  "text-and-call": { en: "Text and a call in one reply", zh: "一条回复里既有文字又有调用" },
  "second-turn": { en: "The user asks again", zh: "用户接着追问" },
  "swapped-ids": { en: "One tool, called twice", zh: "同一个工具调用两次" },
  "dropped-reasoning": { en: "The model needs its reasoning back", zh: "模型需要之前的思考内容" },
  "long-task": { en: "A task of 15 rounds", zh: "长达 15 轮的任务" },
  "never-stops": { en: "The model never stops", zh: "模型停不下来" },
  "tool-throws": { en: "A tool throws", zh: "工具抛出异常" },
  "unknown-tool": { en: "A tool that does not exist", zh: "模型要了不存在的工具" },
  "wrong-type": { en: "Arguments of the wrong type", zh: "参数类型不对" },
  "bad-json": { en: "Arguments that are not JSON", zh: "参数不是合法的 JSON" },
  "save-then-load": { en: "Save, then load", zh: "先保存，再读取" },
  "slow-reads": { en: "Two slow reads", zh: "两个较慢的查询" },
  "repeated-id": { en: "One call id, used twice", zh: "调用编号重复" },
  "cut-reply": { en: "A reply that is cut off", zh: "回复被截断" },
};

const SAID = "回答里的 The tool said 是“工具说”。";

/** What the English in a scenario means, for those that have any. */
export const SCENARIOS_IN_CHINESE: Record<string, string> = {
  "second-turn": `用户追问的 Now double it 是“再翻一倍”。${SAID}`,
  "swapped-ids": "问题是：“哈尔滨（Harbin）和三亚（Sanya）各有多少度？”工具 temperature 用来查气温。",
  "dropped-reasoning": `问题是：“7 乘 6，再加上一个你自己选的数。”模型在思考里写下“我要加 8”；思考内容丢了，它就只能说“我不记得选的是哪个数了”。${SAID}`,
  "text-and-call": `模型一边说 Let me work that out（“我来算一下”），一边提出调用。${SAID}`,
  "never-stops": "问题是：“一直数下去。”",
  "tool-throws": `问题是：“把报告取来。”工具抛出的 The archive is closed 是“档案室关门了”，Please fix your mistakes 是“请改正你的错误”。${SAID}`,
  "unknown-tool": `模型先要了不存在的工具 times，not found 就是“没有找到”。${SAID}`,
  "wrong-type": `模型把整数写成了字符串，英文报错是说“参数不符合参数结构：应该是数字，收到的却是字符串”。${SAID}`,
  "bad-json": `第一条回复的参数不是合法的 JSON，SafeChatDeepSeek 会自动重发请求。${SAID}`,
  "save-then-load": `问题是：“先保存笔记，再把它读出来。”saved 是“已保存”，the note 是笔记的内容，nothing 是“空的”。${SAID}`,
  "slow-reads": `问题是：“查一下天气和时间。”sunny 是“晴”，noon 是“中午”。${SAID}`,
  "repeated-id": SAID,
};
