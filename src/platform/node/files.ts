import { createReadStream, existsSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { parseEnv } from "node:util";
import { ToolLoopError, reasonOf } from "../../errors.js";

const MAX_FILE_MEGABYTES = 256;

const CAUSES: Record<string, string> = {
  ENOENT: "there is no such file",
  EISDIR: "it is a folder",
  ERR_ENCODING_INVALID_ENCODED_DATA: "it is not UTF-8 text. Save it as UTF-8",
};

/** The text of a UTF-8 file, or of standard input for "-". */
export async function readText(file: string): Promise<string> {
  try {
    const chunks: Buffer[] = [];
    let size = 0;
    for await (const chunk of file === "-" ? process.stdin : createReadStream(file)) {
      chunks.push(chunk);
      size += chunk.length;
      if (size > MAX_FILE_MEGABYTES * 2 ** 20) throw new Error(`it is over ${MAX_FILE_MEGABYTES} MB`);
    }
    return new TextDecoder("utf-8", { fatal: true }).decode(Buffer.concat(chunks));
  } catch (cause) {
    const why = CAUSES[(cause as { code?: string }).code ?? ""] ?? reasonOf(cause);
    throw new ToolLoopError("invalid_file", `Cannot read ${file}: ${why}.`, { cause });
  }
}

/** Our settings in the `.env` of this folder, else in that of the npm project which this folder is in. */
export async function readDotEnv(): Promise<Record<string, string>> {
  let root = process.cwd();
  while (!existsSync(join(root, "package.json")) && root !== dirname(root)) root = dirname(root);
  // Python users often have a folder of that name.
  const path = [".env", join(root, ".env")].find((each) => statSync(each, { throwIfNoEntry: false })?.isFile());
  if (!path) return {};
  const settings: Record<string, string> = {};
  // Line by line, since Node's parser joins a line that it cannot read to the next one.
  const lines = (await readText(path)).matchAll(
    /^([^#\r\n=]*?)\b(DEEPSEEK_(?:API_KEY|BASE_URL|MODEL|DIALECT))\b(.*)/gim,
  );
  const unread = new Set<string>();
  for (const [, before, name, rest] of lines) {
    const value = /^\s*(?:=|:\s)(.*)/.exec(rest!)?.[1];
    if (value === undefined || !/^\s*(export\s+)?$/.test(before!) || name !== name!.toUpperCase()) unread.add(name!);
    else settings[name] = (parseEnv(`value=${value.trim()}\n`) as { value?: string }).value ?? "";
  }
  // A line that is skipped would quietly send the question to the practice model.
  for (const name of unread) {
    if (name.toUpperCase() in settings) continue;
    const advice = `Write it as ${name.toUpperCase()}=value.`;
    throw new ToolLoopError("invalid_file", `Cannot read the ${name} line of ${path}. ${advice}`);
  }
  return settings;
}
