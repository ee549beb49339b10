import type { Listen } from "../offline/source.js";

/** There are no sockets here, so the fake server runs in the process. */
export const listen: Listen | undefined = undefined;
