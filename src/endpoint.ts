import { readDotEnv } from "#platform/files";
import { DEEPSEEK_URL, DEFAULT_MODEL, NO_KEY, readVariable, resolveConnection } from "./deepseek/connection.js";
import { chooseDialect } from "./deepseek/models.js";
import { type FakeDeepSeek, startFakeDeepSeek } from "./testing/fake-server/server.js";

export interface Endpoint {
  /** False when the practice model answers. */
  live: boolean;
  /** The fields that point ChatDeepSeek or SafeChatDeepSeek at it. */
  settings: FakeDeepSeek["settings"];
  /** Optional: the practice server does not hold the process open. */
  close(): Promise<void>;
}

/** Chooses between a live server and the practice model, from the environment and `.env`. */
export async function openEndpoint(
  options: { offline?: boolean; model?: string; quiet?: boolean } = {},
): Promise<Endpoint> {
  const offline = options.offline || /^(1|true)$/i.test(readVariable("DEEPSEEK_OFFLINE") ?? "");
  const file = offline ? {} : await readDotEnv();
  const fromFile = (name: string) => file[name]?.trim() || undefined;
  const setting = (name: string) => readVariable(name) ?? fromFile(name);

  const baseURL = setting("DEEPSEEK_BASE_URL");
  if (offline || !(baseURL ?? setting("DEEPSEEK_API_KEY"))) {
    if (!options.quiet)
      console.error("Practice model: a few offline rules, not DeepSeek. Set DEEPSEEK_API_KEY to go live.");
    const fake = await startFakeDeepSeek();
    const model = options.model ?? fake.settings.model;
    return { live: false, settings: { ...fake.settings, model }, close: () => fake.close() };
  }

  // A .env file can come with someone else's folder. Its address must not get the shell's key.
  const isAddressFromFile = baseURL !== undefined && !readVariable("DEEPSEEK_BASE_URL");
  const key = (isAddressFromFile ? fromFile : setting)("DEEPSEEK_API_KEY");
  if (!key && readVariable("DEEPSEEK_API_KEY")) {
    console.error("The shell's key is not sent to an address from .env. Set both in the same place.");
  }
  const connection = resolveConnection({ baseURL: baseURL ?? DEEPSEEK_URL, apiKey: key ?? NO_KEY });
  const model = options.model ?? setting("DEEPSEEK_MODEL") ?? DEFAULT_MODEL;
  const declared = setting("DEEPSEEK_DIALECT");
  const dialect = declared && { dialect: chooseDialect(declared, connection.baseURL) };
  const settings = { model, apiKey: connection.apiKey, ...dialect, configuration: { baseURL: connection.baseURL } };
  return { live: true, settings, close: () => Promise.resolve() };
}
