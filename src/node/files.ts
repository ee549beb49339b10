import { createReadStream } from "node:fs";
import { ToolLoopError, reasonOf } from "../errors.js";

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
