import { CodeCell } from "./code-cell.tsx";
import { type SiteWords, useWords } from "./words.ts";

const program = ({
  question,
  tool,
  city,
  weather,
}: SiteWords["modelExample"]) => `import { tool } from "@langchain/core/tools";
import { SafeChatDeepSeek, openEndpoint, runManual, show } from "deepseek-tool-loop";
import { z } from "zod";

const weather = tool(({ city }) => \`\${city}: 12 °C, ${weather}\`, {
  name: "weather",
  description: "${tool}",
  schema: z.object({ city: z.string().describe("${city}") }),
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
      <CodeCell page="model" cell={{ kind: "run", name: "program", code: program(words.modelExample) }} earlier={[]} />
    </article>
  );
}
