import type { Network } from "../protocol/network.js";

export const network: Network = {
  headers: {},
  createDecoder() {
    const decoder = new TextDecoder();
    return (bytes) => decoder.decode(bytes, { stream: true });
  },
  route: () => Promise.resolve({}),
};
