import { oneLine } from "../display/transcript.js";
import { type Problem, checkMessages, describeProblem } from "../messages/check.js";
import { unwrap } from "../messages/shapes.js";
import { print, printJson } from "./output.js";
import { readHistories } from "./read-histories.js";

/** True when DeepSeek would accept the messages, as they are or as --fix printed them. */
export async function check(
  file: string,
  flags: { fix?: boolean; thinking: boolean; json?: boolean },
): Promise<boolean> {
  const histories = await readHistories(file);
  if (!flags.thinking) for (const { options } of histories) options.thinking = false;
  const several = histories.length > 1;
  const problems = histories.flatMap(({ messages, options }, history) =>
    checkMessages(messages, options).map((problem): Problem & { history?: number } =>
      several ? { history, ...problem } : problem,
    ),
  );
  const lines = problems.map((problem) =>
    oneLine((several ? `history ${problem.history}, ` : "") + describeProblem(problem)),
  );

  if (flags.fix) {
    const { repairMessages } = await import("../messages/repair.js");
    const repaired = histories.map(({ messages, options }) => repairMessages(messages, options).messages);
    for (const messages of repaired) print(JSON.stringify(messages, null, several ? 0 : 2));
    console.error(lines.length > 0 ? `Mended:\n${lines.join("\n")}` : "Nothing to mend.");
    return true;
  }

  const count = histories.reduce((sum, { messages }) => sum + messages.length, 0);
  if (flags.json) printJson({ problems });
  else print(lines.join("\n") || `No problem in ${count} message${count === 1 ? "" : "s"}.`);
  if (problems.length === 0 && unwrap(histories[0]!.messages[0]).shape !== "wire") {
    console.error(
      "If your 400 names reasoning_content: stock ChatDeepSeek drops it as it sends. Use SafeChatDeepSeek.",
    );
  }
  if (problems.some(({ rule }) => rule === "missing_reasoning"))
    console.error("If the request has thinking off, pass --no-thinking.");
  return problems.length === 0;
}
