const common = {
  transform: { "\\.ts$": ["@swc/jest", { jsc: { target: "es2023", parser: { syntax: "typescript" } } }] },
  extensionsToTreatAsEsm: [".ts"],
  moduleNameMapper: {
    "^deepseek-tool-loop$": "<rootDir>/src/index.ts",
    "^deepseek-tool-loop/testing$": "<rootDir>/src/testing.ts",
    "^deepseek-tool-loop/agent$": "<rootDir>/src/agent.ts",
    "^(\\.{1,2}/.*)\\.js$": ["$1.js", "$1.ts"],
  },
  roots: ["<rootDir>/test"],
  setupFilesAfterEnv: ["<rootDir>/src/testing/snapshots/setup.ts"],
};
const keyless = { ...common, setupFiles: ["<rootDir>/test/no-live-api.ts"] };

export default {
  testTimeout: 60_000,
  projects: [
    {
      ...keyless,
      displayName: "offline",
      testPathIgnorePatterns: ["/test/(system|live|fixtures|course)/", "/test/(docs|types)\\.test"],
    },
    { ...keyless, displayName: "docs", testMatch: ["<rootDir>/test/{docs,types}.test.ts"] },
    { ...keyless, displayName: "course", testMatch: ["<rootDir>/test/course/**/*.test.ts"] },
    { ...keyless, displayName: "system", roots: ["<rootDir>/test/system"] },
    { ...common, displayName: "live", roots: ["<rootDir>/test/live"] },
  ],
};
