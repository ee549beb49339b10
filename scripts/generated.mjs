// The parts of the docs that are written from real runs.
import { readFileSync } from "node:fs";
import { format, resolveConfig } from "prettier";

export function markdownTable(headings, rows) {
  if (rows.length === 0) return "";
  const widths = headings.map((heading, column) => Math.max(heading.length, ...rows.map((row) => row[column].length)));
  const line = (cells) => `| ${cells.map((cell, column) => cell.padEnd(widths[column])).join(" | ")} |`;
  return [headings, widths.map((width) => "-".repeat(width)), ...rows].map(line).join("\n");
}

/** The file's text, with each section put between its `<!-- name -->` and `<!-- /name -->`. Others stay as they are. */
export async function fillIn(file, sections) {
  const text = readFileSync(file, "utf8").replace(/<!-- ([\w-]+) -->[^]*?<!-- \/\1 -->/g, (old, name) =>
    sections[name] ? `<!-- ${name} -->\n\n${sections[name]}\n\n<!-- /${name} -->` : old,
  );
  return format(text, { ...(await resolveConfig(file)), filepath: file });
}
