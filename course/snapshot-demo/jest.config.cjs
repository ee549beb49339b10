module.exports = { setupFilesAfterEnv: ["deepseek-tool-loop/jest"] };
