import { readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { ROOT, execute, folderWith } from "../processes.js";

const TEN_MINUTES = 600_000;
const NAMES = "{ SafeChatDeepSeek, runManual, runGraph, add, multiply }";
const imports = (form) =>
  [
    [NAMES, "deepseek-tool-loop"],
    ["{ startFakeDeepSeek, messageSerializer }", "deepseek-tool-loop/testing"],
  ]
    .map(([names, from]) =>
      form === "require" ? `const ${names} = require("${from}");` : `import ${names} from "${from}";`,
    )
    .join("\n");

const EXAMPLE = `${imports("import")}
process.env.DEEPSEEK_BASE_URL = (await startFakeDeepSeek()).url;
const model = new SafeChatDeepSeek();
const { answer } = await runManual({ model, tools: [multiply, add], messages: "3乘2等于多少？" });
console.log(answer);`;

const SNAPSHOT_TEST = `test("five messages", async () => {
  const fake = await startFakeDeepSeek();
  const options = { model: new SafeChatDeepSeek(fake.settings), tools: [multiply, add], messages: "3乘2等于多少？11加4等于多少?" };
  const { messages } = await (process.env.LOOP === "graph" ? runGraph : runManual)(options);
  await fake.close();
  expect(messages).toMatchSnapshot();
});`;

const TYPED = `${imports("import")}
import "deepseek-tool-loop/jest";
import { expect } from "@jest/globals";
export async function typed(model: SafeChatDeepSeek) {
  const { messages } = await runManual({ model, tools: [add], messages: "1+1" });
  await model.invoke("Hi", { thinking: false, reasoningEffort: "max" });
  expect(messages).toBeValidHistory();
  expect(messages[1]).toHaveToolCallCount(1);
  // @ts-expect-error: the matchers have real types
  expect(messages).toBeSameConversation(7);
}`;

async function succeed(cwd, program, args, env) {
  const { code, stdout, stderr } = await execute(program, args, { cwd, env });
  if (code !== 0) throw new Error(`${program} ${args.join(" ")} failed:\n${stdout}${stderr}`);
  return stdout;
}

async function expectCommandAndExample(project) {
  expect(await succeed(project, "npx", ["--no", "deepseek-tool-loop", "ask", "(12+30)*2"])).toContain("= 84");
  expect(await succeed(project, "node", ["example.mjs"])).toBe("3 × 2 = 6。\n");
}

test(
  "installed from a git URL, the command and the example work",
  async () => {
    const project = folderWith({ "example.mjs": EXAMPLE });
    await succeed(project, "npm", ["install", `git+${pathToFileURL(ROOT).href}`]);
    await expectCommandAndExample(project);
  },
  TEN_MINUTES,
);

describe("installed from npm pack", () => {
  let project;
  beforeAll(async () => {
    project = folderWith({
      "package.json": JSON.stringify({
        jest: { setupFilesAfterEnv: ["deepseek-tool-loop/jest"], transform: { "\\.ts$": "@swc/jest" } },
      }),
      "example.mjs": EXAMPLE,
      "common.test.js": `${imports("require")}\n${SNAPSHOT_TEST}`,
      "module.test.mjs": `${imports("import")}\n${SNAPSHOT_TEST}`,
      "vite.test.mjs": `${imports("import")}\nimport { test, expect } from "vitest";\nexpect.addSnapshotSerializer(messageSerializer);\n${SNAPSHOT_TEST}`,
      "script.test.ts": `${imports("import")}\n${SNAPSHOT_TEST}`,
      "typed.cts": TYPED,
      "typed.mts": TYPED,
    });
    // From a clone, since packing builds anew and other tests are using dist/.
    const clone = join(folderWith(), "clone");
    await succeed(ROOT, "git", ["clone", ".", clone]);
    await succeed(clone, "ln", ["-s", join(ROOT, "node_modules")]);
    const tarball = (await succeed(clone, "npm", ["pack", "--silent"])).trim().split("\n").at(-1);
    await succeed(project, "npm", [
      "install",
      join(clone, tarball),
      "jest@30",
      "@swc/jest",
      "@swc/core",
      "vitest@3",
      "@types/node@20",
    ]);
  }, TEN_MINUTES);

  test("the command and the example work", () => expectCommandAndExample(project));

  test.each([
    ["common.test.js", ["node_modules/jest/bin/jest.js"]],
    ["script.test.ts", ["node_modules/jest/bin/jest.js"]],
    ["module.test.mjs", ["--experimental-vm-modules", "node_modules/jest/bin/jest.js"]],
    ["vite.test.mjs", ["node_modules/vitest/vitest.mjs", "run"]],
  ])("%s writes a short snapshot that the other loop matches", async (file, runner) => {
    await succeed(project, "node", [...runner, file, "-u"]);
    await succeed(project, "node", [...runner, file], { LOOP: "graph", CI: "true" });
    const snapshot = readFileSync(join(project, "__snapshots__", `${file}.snap`), "utf8");
    expect(snapshot).toContain('tool #2 add: "15"');
    expect(snapshot.split("\n").length).toBeLessThanOrEqual(20);
  });

  test("the types hold in CommonJS and in ESM", async () => {
    const flags = ["--noEmit", "--strict", "--skipLibCheck", "--module", "nodenext", "typed.cts", "typed.mts"];
    expect(await succeed(project, "node", [join(ROOT, "node_modules/typescript/bin/tsc"), ...flags])).toBe("");
  });
});
