import { parse } from "dotenv";
import { existsSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { type FakeDeepSeek, startFakeDeepSeek } from "./offline/server.js";
import { DEEPSEEK_URL, DEFAULT_MODEL, NO_KEY, resolveConnection } from "./protocol/connection.js";
import { ToolLoopError } from "./errors.js";
import { readText } from "./node/files.js";

export interface Endpoint {
  /** False when the practice model answers. */
  live: boolean;
  /** The fields that point ChatDeepSeek or SafeChatDeepSeek at it. */
  settings: FakeDeepSeek["settings"];
  /** Optional: the practice server does not hold the process open. */
  close(): Promise<void>;
}

/** Chooses between a live server and the practice model, from the environment and `.env`. */
export async function openEndpoint(options: { offline?: boolean; model?: string } = {}): Promise<Endpoint> {
  const offline = options.offline || /^(1|true)$/i.test(process.env.DEEPSEEK_OFFLINE ?? "");
  const file = offline ? {} : await readDotEnv();
  const fromShell = (name: string) => process.env[name]?.trim() || undefined;
  const fromFile = (name: string) => file[name]?.trim() || undefined;
  const setting = (name: string) => fromShell(name) ?? fromFile(name);

  const baseURL = setting("DEEPSEEK_BASE_URL");
  if (offline || !(baseURL ?? setting("DEEPSEEK_API_KEY"))) {
    console.error("Practice model: a few offline rules, not DeepSeek. Set DEEPSEEK_API_KEY to go live.");
    const fake = await startFakeDeepSeek();
    const model = options.model ?? fake.settings.model;
    return { live: false, settings: { ...fake.settings, model }, close: () => fake.close() };
  }

  // A .env file can come with someone else's folder. Its address must not get the shell's key.
  const isAddressFromFile = baseURL !== undefined && !fromShell("DEEPSEEK_BASE_URL");
  const key = (isAddressFromFile ? fromFile : setting)("DEEPSEEK_API_KEY");
  if (!key && fromShell("DEEPSEEK_API_KEY")) {
    console.error("The shell's key is not sent to an address from .env. Set both in the same place.");
  }
  const connection = resolveConnection({ baseURL: baseURL ?? DEEPSEEK_URL, apiKey: key ?? NO_KEY });
  const model = options.model ?? setting("DEEPSEEK_MODEL") ?? DEFAULT_MODEL;
  const settings = { model, apiKey: connection.apiKey, configuration: { baseURL: connection.baseURL } };
  return { live: true, settings, close: () => Promise.resolve() };
}

/** The `.env` of this folder, else that of the npm project which this folder is in. */
async function readDotEnv(): Promise<Record<string, string>> {
  let root = process.cwd();
  while (!existsSync(join(root, "package.json")) && root !== dirname(root)) root = dirname(root);
  // Python users often have a folder of that name.
  const path = [".env", join(root, ".env")].find((each) => statSync(each, { throwIfNoEntry: false })?.isFile());
  if (!path) return {};
  const text = await readText(path);
  const values = parse(text);
  // A line that is passed over would quietly send the question to the practice model.
  for (const [, name] of text.matchAll(/^[^#\n=]*?\b(DEEPSEEK_(?:API_KEY|BASE_URL|MODEL))\b/gim)) {
    if (name!.toUpperCase() in values) continue;
    throw new ToolLoopError(
      "invalid_file",
      `Cannot read the ${name} line of ${path}. Write it as ${name!.toUpperCase()}=value.`,
    );
  }
  return values;
}
