export { guardMiddleware } from "./loops/agent/middleware.js";
export type { GuardOptions } from "./steps/options.js";
