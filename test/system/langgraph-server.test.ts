import { QUESTION, serve } from "../helpers.js";
import { execute, until } from "../processes.js";

test("the LangGraph server answers with the five messages", async () => {
  const { fake } = await serve();
  const { port } = new URL(fake.url);
  await fake.close();
  const server = execute("npm", ["run", "studio", "--", "--port", port], { detached: true });
  try {
    const url = `http://127.0.0.1:${port}`;
    await until(() => fetch(`${url}/ok`).catch(() => server.child.exitCode !== null));
    const response = await fetch(`${url}/runs/wait`, {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify({ assistant_id: "agent", input: { messages: [{ role: "user", content: QUESTION }] } }),
    });
    const { messages } = await response.json();
    expect(messages.map(({ content }) => content)).toEqual([QUESTION, "", "6", "15", "3 × 2 = 6，11 + 4 = 15。"]);
    expect(messages).toBeValidHistory();
  } finally {
    process.kill(-Number(server.child.pid), "SIGKILL");
  }
}, 300_000);
