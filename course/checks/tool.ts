import { type StructuredToolInterface, isStructuredTool } from "@langchain/core/tools";
import { convertToOpenAITool } from "@langchain/core/utils/function_calling";
import { runManual } from "deepseek-tool-loop";
import type { Words } from "../language.ts";
import { withModel } from "./fixtures.ts";
import { brief, need } from "./mistake.ts";

const isTool = (value: unknown): value is StructuredToolInterface =>
  isStructuredTool(Object(value) as StructuredToolInterface);

interface Schema {
  properties?: Record<string, { type?: string; description?: string }>;
  required?: string[];
}

/** Checks what the model is shown, and gives the names of the two arguments. */
function checkDescription(subtract: StructuredToolInterface): string[] {
  const { name, description = "", parameters } = convertToOpenAITool(subtract).function;
  need(
    name === "subtract",
    `the tool is named ${brief(name)}, not "subtract".`,
    `工具名是 ${brief(name)}，应该是 "subtract"。`,
  );
  need(
    // LangChain makes up "<name> tool" when there is none.
    description.trim().length >= 2 && !/^subtract( tool)?$/i.test(description.trim()),
    "the tool needs a description that says what it does. That is all the model has to choose by.",
    "工具缺少 description，或者只是重复了名字。模型全靠它来挑选工具。",
  );
  const { properties = {}, required = [] } = parameters as Schema;
  const names = Object.keys(properties);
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
  return names;
}

export async function checkSubtract(answer: unknown): Promise<Words> {
  need(
    isTool(answer),
    "subtract is not a tool yet. Make it with tool(function, { … }).",
    "subtract 还不是工具。请用 tool(函数, { … }) 来创建。",
  );
  const [first, second] = checkDescription(answer) as [string, string];

  for (const [a, b] of [
    [10, 3],
    [3, 10],
    [-4, -9],
    [5, 0],
  ] as const) {
    const args = { [first]: a, [second]: b };
    const result: unknown = await answer.invoke(args);
    const gave = {
      en: `${brief(args)} gave ${brief(result)}, not ${a - b}.`,
      zh: `传入 ${brief(args)} 得到 ${brief(result)}，应该是 ${a - b}。`,
    };
    need(
      String(result) !== String(b - a),
      `${gave.en} Take the second argument from the first.`,
      `${gave.zh}两个数减反了。`,
    );
    need(
      String(result) !== "NaN",
      `${gave.en} The function gets one object, so write ({ ${first}, ${second} }) => …`,
      `${gave.zh}函数收到的是一个对象，要写成 ({ ${first}, ${second} }) => …`,
    );
    need(String(result) === String(a - b), gave.en, gave.zh);
  }
  const run = await withModel(undefined, (model) => runManual({ model, tools: [answer], messages: "100-58" }));
  return {
    en: `The practice model just called your tool: ${run.answer}`,
    zh: `练习模型刚刚调用了你的工具：${run.answer.slice(0, -1)}。`,
  };
}
