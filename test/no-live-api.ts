for (const name of Object.keys(process.env)) {
  if (/^(DEEPSEEK|OPENAI|LANGSMITH|LANGCHAIN)_|_PROXY$/i.test(name)) delete process.env[name];
}
// Also keeps a developer's own .env from being read.
process.env.DEEPSEEK_OFFLINE = "1";
