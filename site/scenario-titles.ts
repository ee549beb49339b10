import type { Words } from "../course/language.ts";

/** By the names that the compare command has for them. */
export const SCENARIO_TITLES: Record<string, Words> = {
  article: { en: "The article: 3×2 and 11+4", zh: "原文的问题" },
  chain: { en: "One call needs another's result", zh: "后一个调用依赖前一个" },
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
