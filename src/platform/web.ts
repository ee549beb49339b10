import { invalidOptions } from "../errors.js";
import type { Listen } from "../testing/fake-server/script.js";
import type { Network } from "./types.js";

export const network: Network = {
  headers: {},
  createDecoder() {
    const decoder = new TextDecoder();
    return (bytes) => decoder.decode(bytes, { stream: true });
  },
  route: () => Promise.resolve({}),
};

/** There are no files here. */
export const readDotEnv = (): Promise<Record<string, string>> => Promise.resolve({});

/** There are no sockets here, so the fake server runs in the process. */
export const listen: Listen | undefined = undefined;

export function openRecording(options: object): Promise<undefined> {
  const [name] = Object.keys(options);
  if (name === undefined) return Promise.resolve(undefined);
  throw invalidOptions(`startFakeDeepSeek has no option "${name}" in this runtime. Recordings need files, as on Node.`);
}
