import { printable } from "../display/transcript.js";
import { normalizeAll } from "../messages/normal.js";
import { toWire } from "../messages/wire.js";

export const print = (text: string) => void process.stdout.write(`${printable(text)}\n`);

export const printJson = (value: unknown) => print(JSON.stringify(value, null, 2));

/** In the API's own format, which `check` reads and any client can send. */
export const messagesAsJson = (messages: readonly unknown[]) =>
  normalizeAll(messages).map((turn) => toWire(turn, true));
