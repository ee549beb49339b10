import { ToolLoopError } from "../errors.js";

export function openRecording(options: object): Promise<undefined> {
  const [name] = Object.keys(options);
  if (name === undefined) return Promise.resolve(undefined);
  throw new ToolLoopError(
    "invalid_options",
    `startFakeDeepSeek has no option "${name}" in this runtime. Recordings need files, as on Node.`,
  );
}
