import { type StructuredToolInterface, isStructuredTool } from "@langchain/core/tools";
import { convertToOpenAITool } from "@langchain/core/utils/function_calling";
import type { Words } from "../language.ts";
import { Dice } from "./cases.ts";
import { asMistake, brief, need } from "./mistake.ts";

const isTool = (value: unknown): value is StructuredToolInterface =>
  isStructuredTool(Object(value) as StructuredToolInterface);

interface Schema {
  properties?: Record<string, { type?: string; description?: string }>;
  required?: string[];
}

interface Argument {
  key: string;
  about: string;
}

const SUBTRACTION =
  /subtract|minus|differen|deduct|decreas|reduce|\bless\b|\btak\w+ .*(away|from|off)|[减減差扣−]|\w ?- ?\w\b/i;
const OTHER_OPERATION = /^\W*(multipl|add\b|adds\b|divid)|相[乘加除]/i;

// Only a whole description or name of these kinds says for certain where its number goes.
const PLACES = [
  {
    about: /^(the )?(first( \w+)?|minuend|[\w ]+ to subtract from|\w+ from which .*)$|^(被减数|第一个.?数字?)$/i,
    key: /^(a|x|first|minuend|from|被减数|\D+1)$/,
  },
  {
    about:
      /^(the )?(second( \w+)?|subtrahend|\w+ to (subtract|be subtracted|take away)( from .+)?)$|^(减数|要减去的.?数|第二个.?数字?)$/i,
    key: /^(b|y|second|subtrahend|take|减数|\D+2)$/,
  },
];

/** The argument that the descriptions, or the names, give as the one to subtract from. */
function minuendBy(clue: keyof Argument, both: Argument[]): string | undefined {
  const [one, other] = both.map((each) => PLACES.findIndex((place) => place[clue].test(each[clue])));
  return one === other ? undefined : both[one === 0 || other === 1 ? 0 : 1]!.key;
}

/** Checks what the model is shown, and gives the two arguments. */
function checkDescription(subtract: StructuredToolInterface): Argument[] {
  const { name, description = "", parameters } = convertToOpenAITool(subtract).function;
  need(
    /^[\w-]*$/.test(name),
    `the tool is named ${brief(name)}. DeepSeek takes only letters, digits, _ and - in a name. Name it "subtract".`,
    `工具名是 ${brief(name)}，而 DeepSeek 只接受英文字母、数字、下划线和连字符。请命名为 "subtract"。`,
  );
  need(
    name === "subtract",
    `the tool is named ${brief(name)}, not "subtract".`,
    `工具名是 ${brief(name)}，应该是 "subtract"。`,
  );
  need(
    // LangChain makes up "<name> tool" when there is none.
    description.trim().length >= 2 && !/^subtract ?(tool|工具)?[.。]?$/i.test(description.trim()),
    "the tool's description is missing, or only repeats its name. That is all the model has to choose by.",
    "工具缺少 description，或者只是重复了名字。模型全靠它来挑选工具。",
  );
  need(
    SUBTRACTION.test(description) && !(OTHER_OPERATION.test(description) && !/subtract|减/i.test(description)),
    `the description is ${brief(description)}. The check looks in it for a word such as "subtract", "minus", "difference" or "减", and finds none.`,
    `description 写的是 ${brief(description)}。检查程序要在里面找“减”“差”或 subtract 这样的字眼，但没有找到。`,
  );
  const { properties = {}, required = [] } = parameters as Schema;
  const names = Object.keys(properties);
  need(
    names.length > 0,
    "the model sees no argument in the schema. It must be a z.object({ … }) with two keys.",
    "模型在 schema 里看不到任何参数。它应该是一个带两个键的 z.object({ … })。",
  );
  need(
    names.length === 2,
    `the schema must have two arguments, and it has ${names.length}.`,
    `schema 应该有两个参数，现在有 ${names.length} 个。`,
  );
  for (const [key, { type, description: about }] of Object.entries(properties)) {
    need(
      type === "integer" || type === "number",
      `${key} must be a number in the schema, such as z.int().`,
      `schema 里的 ${key} 应该是数字，例如 z.int()。`,
    );
    need(
      required.includes(key),
      `${key} is optional, so the model may leave it out.`,
      `${key} 是可选的，模型可能不传它。`,
    );
    need(
      about?.trim(),
      `${key} has no description, so the model must guess which number goes there.`,
      `${key} 没有说明，模型只能猜该把哪个数填在这里。`,
    );
  }
  const both = names.map((key) => ({ key, about: properties[key]!.description!.trim().replace(/[.。]$/, "") }));
  need(
    both[0]!.about !== both[1]!.about,
    "both arguments have the same description, so the model must guess which number goes where.",
    "两个参数的说明一模一样，模型只能猜哪个数该填在哪里。",
  );
  return both;
}

export async function checkSubtract(answer: unknown): Promise<Words> {
  need(
    isTool(answer),
    "subtract is not a tool yet. Make it with tool(function, { … }).",
    "subtract 还不是工具。请用 tool(函数, { … }) 来创建。",
  );
  const both = checkDescription(answer);
  const [one, other] = both.map(({ key }) => key) as [string, string];
  const run = (args: object): Promise<unknown> => answer.invoke(args);
  const isReversed = String(await run({ [one]: 10, [other]: 3 })) === "-7";
  const [described, named] = [minuendBy("about", both), minuendBy("key", both)];
  need(
    !isReversed || described || named,
    `your tool gives ${other} - ${one}, and its schema lists ${one} first. The check cannot tell from your descriptions which you mean. Make the two orders agree.`,
    `工具算的是 ${other} - ${one}，schema 里却是 ${one} 排在前面。检查程序没法从说明里看出你想要哪一种，请让两处的顺序一致。`,
  );
  const first = described ?? (isReversed ? named! : one);
  const second = first === one ? other : one;

  const dice = new Dice();
  const random = [10, 1000, 10 ** 9].flatMap((most) =>
    dice.list(10, 10, () => [dice.between(-most, most), dice.between(-most, most)]),
  );
  const pairs = [[10, 3], [3, 10], [5, 0], [0, 5], [4, 4], ...random] as [number, number][];
  for (const [a, b] of pairs) {
    const args = { [first]: a, [second]: b };
    const result = await run(args).catch((error: unknown) => {
      throw asMistake(error).with({ en: `The arguments were ${brief(args)}.`, zh: `传入的参数是 ${brief(args)}。` });
    });
    if (String(result) === String(a - b)) continue;
    const gave = {
      en: `${brief(args)} gave ${brief(result)}, not ${a - b}.`,
      zh: `传入 ${brief(args)} 得到 ${brief(result)}，应该是 ${a - b}。`,
    };
    need(
      a !== 10 || String(result) !== "-7",
      `${gave.en} Your schema tells the model that ${second} is taken from ${first}.`,
      `${gave.zh}按 schema 的说法，应该是 ${first} 减去 ${second}。`,
    );
    need(
      String(result) !== "NaN",
      `${gave.en} The function gets one object, with the keys ${first} and ${second}.`,
      `${gave.zh}函数收到的是一个对象，里面的键是 ${first} 和 ${second}。`,
    );
    need(false, gave.en, gave.zh);
  }
  return {
    en: `For ${pairs.length} pairs of integers, your tool gave ${first} - ${second}. A model learns that order only from your descriptions.`,
    zh: `${pairs.length} 组整数，你的工具算出的都是 ${first} - ${second}。这个先后顺序，模型只能从你写的说明里得知。`,
  };
}
