import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { node } from "./processes.js";

test.each(["zod/v3", "zod/v4"])("with %s, right uses compile and wrong ones do not", async (zod) => {
  // Inside the package, so that it can import it by name.
  const file = `test/.build/types-${zod.slice(-2)}.ts`;
  mkdirSync("test/.build", { recursive: true });
  writeFileSync(file, readFileSync("test/fixtures/types.ts.txt", "utf8").replace('from "zod"', `from "${zod}"`));
  const flags = ["--ignoreConfig", "--noEmit", "--strict", "--skipLibCheck", "--module", "nodenext", "--types", "node"];
  expect(await node(["node_modules/typescript/bin/tsc", ...flags, file])).toMatchObject({ code: 0, stdout: "" });
});
