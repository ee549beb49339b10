export { guardMiddleware } from "./loops/middleware.js";
export type { GuardOptions } from "./loops/options.js";
