import { existsSync } from "node:fs";
import { mkdir, rename, rm, stat, writeFile } from "node:fs/promises";
import { basename, dirname, relative, resolve } from "node:path";
import type { Connection } from "../../deepseek/connection.js";
import { ToolLoopError, invalidOptions } from "../../errors.js";
import { readText } from "../../platform/node/files.js";
import { asArray } from "../../support/json.js";
import type { Source } from "../fake-server/script.js";
import type { Masks } from "../snapshots/mask.js";
import { FAILED, type RecordedExchange, type Recording, looseEnds } from "./exchange.js";
import { parseRecording, printRecording } from "./file.js";
import { settingsOf } from "./matching.js";
import { readWholeReply } from "./whole-reply.js";

const STALE_LOCK_MS = 10_000;

/** The stamp of each file that this process has recorded. */
const written = new Map<string, string>();

/** The test file that is running, if Jest or Vitest says, as seen from the recording's folder. */
function currentTestFile(file: string): string | undefined {
  const { expect } = globalThis as { expect?: { getState?(): { testPath?: string } } };
  const path = expect?.getState?.().testPath;
  return path && relative(dirname(file), path).replaceAll("\\", "/");
}

/** Changes whenever the file is replaced. "" when there is none. */
const stampOf = (file: string) =>
  stat(file).then(
    ({ ino, mtimeMs, size }) => `${ino} ${mtimeMs} ${size}`,
    () => "",
  );

/** Moves `from` to `file` unless another recorder has written it since `stamp`, or is writing it now. */
async function replaceIfUnchanged(from: string, file: string, stamp: string): Promise<boolean> {
  const lock = `${file}.lock`;
  const held = await stat(lock).catch(() => undefined);
  if (held && Date.now() - held.mtimeMs > STALE_LOCK_MS) await rm(lock, { force: true });
  if (await writeFile(lock, "", { flag: "wx" }).catch(() => "taken")) return false;
  try {
    const isUnchanged = (await stampOf(file)) === stamp;
    if (isUnchanged) await rename(from, file);
    return isUnchanged;
  } finally {
    await rm(lock, { force: true });
  }
}

function* exchangesOf(recording: Recording | undefined): Generator<RecordedExchange> {
  for (const stored of recording?.exchanges ?? []) yield { request: stored.request(), reply: stored.reply };
}

interface Recorder {
  upstream: Connection;
  masks: Masks;
  /** The file will be replayed from now on, so even the first one must be of a good run. */
  isAutomatic: boolean;
}

/** Passes each request on to a real server, and writes the file when the fake server closes. */
export async function recordTo(name: string, { upstream, masks, isAutomatic }: Recorder): Promise<Source> {
  const file = resolve(name);
  const [stamp, testFile] = [await stampOf(file), currentTestFile(file)];
  const text = stamp && (await readText(name));
  const earlier = await Promise.resolve()
    .then(() => parseRecording(name, text))
    .catch(() => undefined);
  const owner = earlier?.testFile;
  if (testFile && owner && owner !== testFile && existsSync(resolve(dirname(file), owner))) {
    throw invalidOptions(
      `${name} holds the recording of ${basename(owner)}, which this test file would overwrite. Give each a path of its own, or delete the file.`,
    );
  }

  const exchanges: RecordedExchange[] = [];
  const answer: Source["answer"] = async (received, signal) => {
    const exchange: RecordedExchange = { request: { ...settingsOf(received), messages: asArray(received.messages) } };
    exchanges.push(exchange);
    return (exchange.reply = await readWholeReply(upstream, exchange.request, signal));
  };

  /** A test may end on a call by design. Then the earlier recording ends like that too. */
  function findFailure(): string | undefined {
    const ends = looseEnds(exchanges);
    if (!stamp) return isAutomatic ? ends.find((end) => end === FAILED) : undefined;
    const expected = ends.length > 0 ? looseEnds(exchangesOf(earlier)) : [];
    return ends.find((end) => end === FAILED || !expected.includes(end));
  }

  async function write(): Promise<void> {
    if (!exchanges.some(({ reply }) => reply)) return;
    const aside = `${file}.${crypto.randomUUID().slice(0, 8)}.partial`;
    await mkdir(dirname(file), { recursive: true });
    const recorded = printRecording(exchanges, masks, testFile, upstream.apiKey);
    await writeFile(aside, recorded, { flush: true });
    const failure = findFailure();
    if (failure) {
      await rename(aside, `${file}.partial`);
      console.warn(
        `${name} was not written, because the run ended with ${failure}. If that is what the test is for, rename ${name}.partial to it.`,
      );
    } else if (!(await replaceIfUnchanged(aside, file, stamp))) {
      throw new ToolLoopError(
        "invalid_file",
        `Another recorder wrote ${name} during this run. Give each a path of its own. This run is in ${aside}.`,
      );
    } else {
      if (written.get(file) === stamp && recorded !== text) {
        const kept = aside.replace(/partial$/, "earlier");
        await writeFile(kept, text);
        console.warn(`${name} was recorded twice. Give each run a path of its own. The earlier run is in ${kept}.`);
      }
      written.set(file, await stampOf(file));
    }
  }

  let saving: Promise<void> | undefined;
  return { answer, save: () => (saving ??= write()) };
}
