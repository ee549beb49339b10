import { CodeCell } from "./code-cell.tsx";
import { useWords } from "./words.ts";

const program = (question: string) => `import { tool } from "@langchain/core/tools";
import { SafeChatDeepSeek, openEndpoint, runManual, show } from "deepseek-tool-loop";
import { z } from "zod";

const weather = tool(({ city }) => \`\${city}: 12 °C, rain\`, {
  name: "weather",
  description: "Get today's weather in a city.",
  schema: z.object({ city: z.string().describe("The city's name") }),
});

const { messages } = await runManual({
  model: new SafeChatDeepSeek((await openEndpoint()).settings),
  tools: [weather],
  messages: "${question}",
});

show(messages);`;

export function ModelPage() {
  const words = useWords();
  return (
    <article class="alone">
      <div class="prose">
        <h1>{words.beTheModel}</h1>
        {words.modelIntro.map((paragraph) => (
          <p key={paragraph}>{paragraph}</p>
        ))}
      </div>
      <CodeCell page="model" cell={{ kind: "run", name: "program", code: program(words.modelQuestion) }} earlier={[]} />
    </article>
  );
}
