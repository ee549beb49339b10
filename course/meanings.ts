// Errors come in English, from JavaScript and the libraries. The original stays, since people search for it.
import type { Language } from "./language.ts";

/** `$1` is the pattern's first group. Browsers and Node have different words for the same error. */
const IN_CHINESE: [RegExp, string][] = [
  [/([\w$]+) is not defined/, "名字 $1 没有定义。请检查拼写，以及它是否已经声明或导入。"],
  [/access (?:lexical declaration )?'(.+?)' before initialization/, "$1 在声明之前就被用到了。"],
  [/(\S+) is not a function/, "$1 不是函数，不能调用。"],
  [/(\S+) is not a constructor/, "$1 不是类，不能用 new 创建。"],
  [/is not (?:async )?iterable/, "这个值不是数组，不能遍历或展开。"],
  [/Cannot read properties of (undefined|null) \(reading '(.*?)'\)/, "想读取 $2，可是点号前面的值是 $1。"],
  [/can't access property "(.*?)"/, "想读取 $1，可是点号前面的值是 undefined 或 null。"],
  [/Assignment to constant|invalid assignment to const/, "用 const 声明的变量不能重新赋值。"],
  [/has already been declared/, "同一个名字声明了两次。"],
  [/await.*(?:outside an async|only .*async)/, "await 只能写在 async 函数里。"],
  [
    /Unexpected (?:token|character|end of file|")|Expected ".*" but found|Unterminated/,
    "语法错误：这里多了或少了符号。请检查括号、引号和逗号。",
  ],
  [/(?:no|an) export named ['"](.+?)['"]/, "这个模块没有导出 $1。"],
  [/"(.+?)" is not on this page/, "网页里没有 $1 这个模块，可用的模块列在上面。"],
  [/makes no network request/, "这个网页不发网络请求，请使用 openEndpoint() 给出的地址。"],
  [/did not match expected schema/, "工具收到的参数不符合它的参数结构。"],
  [/There is no tool named "?([\w-]+)|Tool \\?"(.+?)\\?" not found/, "没有叫 $1$2 的工具。"],
  [/report is locked/, "“报告被锁住了”，这是检查用的工具故意抛出的错误。"],
  [/The archive is closed/, "“档案室关门了”，这是示例工具故意抛出的错误。"],
  [/The call was not run/, "这个调用没有运行。"],
  [/Please fix your mistakes/, "Please fix your mistakes 是“请改正你的错误”，ToolNode 会把它加在报错的后面。"],
  [/reasoning_content.* must be passed back/, "思考模式下，reasoning_content 必须原样发回去。"],
  [/has no result|must be followed by tool messages/, "有一个调用没有对应的结果。"],
  [/no call has that id|must be a response to a preceding/, "有一条结果找不到对应的调用。"],
  [/Unable to coerce message|is not a message/, "数组里有一项不是消息。"],
  [/not valid JSON/, "调用的参数不是合法的 JSON。"],
  [/still asks for tools after (\d+) round/, "已经过了 $1 轮，模型还在要工具，达到了轮数上限。"],
  [/cut off|token limit/, "回复达到长度上限，被截断了。"],
  [/script has no more steps/, "脚本里的回复已经用完，模型却又收到了请求。"],
  [/must return a compiled graph/, "plainGraph 必须返回编译好的图，也就是 .compile() 的结果。"],
  [/both loops failed at the start/, "两边都在一开始就出错了，没法比较。"],
  [/Recursion limit of (\d+)/, "图走了 $1 步还没有结束，达到了 recursionLimit。"],
  [/Node `(.+?)` is not reachable/, "从 START 出发，沿着边走不到节点 $1。"],
  [/Found edge (?:starting|ending) at unknown node [`"]?([^`"\s]+)/, "有一条边连着不存在的节点 $1。"],
  [/Node `(.+?)` already present/, "节点 $1 添加了两次。"],
  [/unknown or null destination/, "条件边返回的名字不在它的去向列表里。"],
  [/ToolNode only accepts/, "ToolNode 需要的是消息数组，而且其中要有模型的回复。"],
  [/Expected node .* to return an object/, "节点必须返回和状态长得一样的对象，例如 { messages: [reply] }。"],
  [/The practice model understands only/, "练习模型只懂整数的四则运算，例如 (12+30)*2。"],
  [
    /The practice model needs a tool named (\w+)/,
    "练习模型需要名为 $1 的工具。请写一个，放进传给模型的工具数组；第 1 课的练习写的就是 subtract。",
  ],
];

const FULL_WIDTH = /(?:Unexpected(?: character)?|but found|Syntax error) ['"]([！-～。、“”‘’【】《》])['"]/;
const HALF_WIDTH: Record<string, string> = {
  "。": ".",
  "、": ",",
  "“": '"',
  "”": '"',
  "‘": "'",
  "’": "'",
  "【": "[",
  "】": "]",
  "《": "<",
  "》": ">",
};

function fullWidthHint(message: string, language: Language): string | undefined {
  const wide = FULL_WIDTH.exec(message)?.[1];
  if (!wide) return undefined;
  const narrow = HALF_WIDTH[wide] ?? wide.normalize("NFKC");
  return language === "zh"
    ? `代码里的 ${wide} 是全角（中文）标点。请切换到英文输入法，改成半角的 ${narrow}`
    : `${wide} is a full-width character. Code needs the plain ${narrow}`;
}

/** What a reader of this language needs in order to understand the message. */
export function meaningsOf(message: string, language: Language): string[] {
  const hint = fullWidthHint(message, language);
  if (hint) return [hint];
  return (language === "zh" ? IN_CHINESE : []).flatMap(([pattern, meaning]) => {
    const found = pattern.exec(message);
    return found ? `英文的意思：${meaning.replace(/\$(\d)/g, (_, group: string) => found[Number(group)] ?? "")}` : [];
  });
}

export const explained = (message: string, language: Language) =>
  [message, ...meaningsOf(message, language)].join("\n");
