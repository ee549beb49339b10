import { bundle } from "../bench/bundles.mjs";

describe.each(["browser", "node"])("a bundle for %s", (platform) => {
  test("of SafeChatDeepSeek adds at most 30 KB gzipped to LangChain, and no LangGraph", async () => {
    const { imports, kilobytes } = await bundle("SafeChatDeepSeek", { platform });
    expect(kilobytes).toBeLessThanOrEqual(30);
    expect(imports.filter((path) => /langgraph|^zod$|core\/tools/.test(path))).toEqual([]);
  });

  test("of checkMessages is at most 30 KB gzipped, and needs no other package", async () => {
    const { imports, kilobytes } = await bundle("checkMessages", { platform });
    expect(kilobytes).toBeLessThanOrEqual(30);
    expect(imports).toEqual([]);
  });

  test("of runManual holds no LangGraph", async () => {
    expect((await bundle("runManual", { platform })).imports.join()).not.toContain("langgraph");
  });
});
