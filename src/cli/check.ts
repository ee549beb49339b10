import { checkFields } from "../deepseek/rules.js";
import { oneLine } from "../display/transcript.js";
import { ToolLoopError } from "../errors.js";
import { type Problem, checkMessages, describeProblem } from "../messages/check.js";
import { unwrap } from "../messages/shapes.js";
import { print } from "./output.js";
import { type SavedHistory, readHistories, restoreNumbers } from "./read-histories.js";

/** A problem of a message, or of another field of a request, which has no index. */
type Finding = { history?: number; path?: string } & (Problem | { rule: "bad_field"; message: string });

/** True when DeepSeek would accept the messages, as they are or as --fix printed them. */
export async function check(
  file: string,
  flags: { fix?: boolean; thinking: boolean; json?: boolean },
): Promise<boolean> {
  const histories = await readHistories(file, { exactNumbers: true });
  if (!flags.thinking) for (const { options } of histories) options.thinking = false;
  const several = histories.length > 1;
  const problems = histories.flatMap((saved, history) => {
    const place = { ...(several && { history }), ...(saved.path && { path: saved.path }) };
    return findProblems(saved, describePlace(place)).map((each) => ({ ...place, ...each }));
  });
  if (flags.fix) return fix(histories, problems);

  const count = histories.reduce((sum, { messages }) => sum + messages.length, 0);
  if (flags.json) print(restoreNumbers(JSON.stringify({ problems }, null, 2)));
  else print(problems.map(describe).join("\n") || `No problem in ${count} message${count === 1 ? "" : "s"}.`);
  if (problems.length === 0 && unwrap(histories[0]!.messages[0]).shape !== "wire") {
    console.error(
      "If your 400 names reasoning_content: stock ChatDeepSeek drops it as it sends. Use SafeChatDeepSeek.",
    );
  }
  if (problems.some(({ rule }) => rule === "missing_reasoning"))
    console.error("If the request has thinking off, pass --no-thinking.");
  return problems.length === 0;
}

function findProblems({ messages, options, around }: SavedHistory, place: string): Finding[] {
  const request = { ...around, messages, ...(options.thinking === false && { thinking: { type: "disabled" } }) };
  const fields = "model" in around ? checkFields(request) : [];
  try {
    return [...checkMessages(messages, options), ...fields.map((message) => ({ rule: "bad_field" as const, message }))];
  } catch (error) {
    throw error instanceof ToolLoopError ? new ToolLoopError(error.code, place + restoreNumbers(error.message)) : error;
  }
}

function describePlace({ history, path }: { history?: number; path?: string }): string {
  const words = [history !== undefined && `history ${history}`, path && `at ${path}`].filter(Boolean).join(" ");
  return words && `${words}, `;
}

function describe(finding: Finding): string {
  const text = finding.rule === "bad_field" ? `request (bad_field): ${finding.message}` : describeProblem(finding);
  return oneLine(restoreNumbers(describePlace(finding) + text));
}

async function fix(histories: SavedHistory[], problems: Finding[]): Promise<boolean> {
  const { repairMessages } = await import("../messages/repair.js");
  const repaired = histories.map(({ messages, options }) => repairMessages(messages, options).messages);
  for (const messages of repaired) print(restoreNumbers(JSON.stringify(messages, null, histories.length > 1 ? 0 : 2)));

  const fixed = problems.flatMap((each) => {
    if (each.rule === "bad_field") return [];
    const removed = each.removes ? [`  Removed: ${oneLine(restoreNumbers(JSON.stringify(each.removes)))}`] : [];
    return [describe(each), ...removed];
  });
  console.error(fixed.length > 0 ? `Fixed:\n${fixed.join("\n")}` : "Nothing to fix in the messages.");
  const others = new Set(histories.flatMap(({ around }) => Object.keys(around)));
  if (others.size > 0) console.error(oneLine(`Only the messages are printed, without: ${[...others].join(", ")}.`));
  const left = problems.filter(({ rule }) => rule === "bad_field");
  if (left.length > 0) console.error(`Not fixed:\n${left.map(describe).join("\n")}`);
  return left.length === 0;
}
