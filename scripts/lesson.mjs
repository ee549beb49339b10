// npm run lesson -- 3: a lesson in the terminal, with Node alone.
import { register } from "tsx/esm/api";

// With no tsconfig, the lessons import the built package, as a user's program does.
register({ tsconfig: false });
await import("../course/terminal/main.ts");
