import { styleText } from "node:util";
import stringWidth from "string-width";
import type { Language } from "../language.ts";
import type { Lesson } from "../lesson.ts";
import { explained } from "../meanings.ts";

const { stdout, env } = process;

export const style = (format: Parameters<typeof styleText>[0], text: string) =>
  stdout.isTTY && !env.NO_COLOR ? styleText(format, text) : text;

export const commandFor = ({ number, language }: Lesson, flags = "") =>
  `npm run lesson -- ${number}${language === "zh" ? " --lang zh" : ""} ${flags}`.trimEnd();

// A line may break at a space or between Chinese characters, but not before a closing mark.
const UNBREAKABLE = /[（“]*(?:\p{Script=Han}|[^\s\p{Script=Han}，。：；！？、）”（“]+|\S)[，。：；！？、）”]* */gu;

function wrap(line: string, width: number): string {
  const indent = " ".repeat(/^(- |\d\. )?/.exec(line)![0].length);
  const lines = [""];
  for (const piece of line.match(UNBREAKABLE) ?? []) {
    if (lines.at(-1) && stringWidth(lines.at(-1)! + piece.trimEnd()) > width) lines.push(indent);
    lines[lines.length - 1] += piece;
  }
  return lines.map((each) => each.trimEnd()).join("\n");
}

/** Markdown without the marks that mean nothing in a terminal, wrapped to its width. */
export function toPlain(markdown: string, width = Math.min(stdout.columns || 100, 100)): string {
  return markdown
    .replace(/```\w*\n([^]*?)\n```/g, (_, block: string) => block.replace(/^(?=.)/gm, "    "))
    .split("\n")
    .map((line) => (/^[| ]/.test(line) ? line : wrap(line.replaceAll("**", ""), width)))
    .join("\n");
}

export const asComment = (markdown: string) => toPlain(markdown, 100).replace(/^/gm, "// ").replace(/ +$/gm, "");

/** An error as its message, and the place in the learner's own file if it has one. */
export function describeError(error: unknown, language: Language): string {
  const { message = String(error) } = Object(error) as Partial<Error>;
  const syntax = /^Transform failed.*\n.*?([\w-]+\.ts:\d+):\d+: ERROR: (.*)/.exec(message);
  return explained(syntax ? `${syntax[2]} (notebooks/${syntax[1]})` : message + placeOf(error), language);
}

export function placeOf(error: unknown): string {
  const place = /my-[\w-]+\.ts:\d+/.exec((Object(error) as Partial<Error>).stack ?? "");
  return place ? ` (notebooks/${place[0]})` : "";
}
