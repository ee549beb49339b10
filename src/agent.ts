export { guardMiddleware } from "./loops/middleware.js";
export type { GuardOptions } from "./tools/guard.js";
