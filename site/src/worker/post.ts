import type { FromWorker } from "../protocol.ts";

export const post = (message: FromWorker) => postMessage(message);
