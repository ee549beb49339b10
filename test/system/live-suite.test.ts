// Runs `npm run test:live` against the fake server, so that the suite itself is known to work.
import { practiceModel } from "../../src/testing/fake-server/practice.js";
import { calls, serve } from "../helpers.js";
import { execute } from "../processes.js";

const READ = [{ id: "read_1", type: "deepseek_read_url", url: "https://example.com", content: "Example Domain" }];

/** The practice model, and rules for the questions that it does not know. Each answer rests on what was sent. */
function standIn(request) {
  const offers = (name) => request.tools?.some((tool) => (tool.function?.name ?? tool.type) === name);
  const { role, content } = request.messages.at(-1);
  if (offers("extract")) return calls(["extract", { year: Number(/\d+/.exec(content)) }]);
  if (offers("final_answer")) {
    const call = role === "tool" ? ["final_answer", { product: Number(content) }] : ["multiply", { a: 123, b: 456 }];
    return { reasoning: "With the tools.", ...calls(call) };
  }
  if (offers("take_photo"))
    return role === "tool" ? (content[0].image_url ? "Red." : "I see nothing.") : calls(["take_photo"]);
  if (offers("deepseek_read_url")) {
    const [read] = request.messages.flatMap((message) => message.server_tool_calls ?? []);
    return read ? read.content : { text: "I have.", serverToolCalls: READ };
  }
  return practiceModel(request);
}

test("the live suite passes against the fake server", async () => {
  const { fake } = await serve(standIn);
  const env = {
    DEEPSEEK_OFFLINE: "",
    DEEPSEEK_BASE_URL: fake.url,
    DEEPSEEK_API_KEY: "test",
    DEEPSEEK_MODEL: "deepseek-flash",
  };
  const { code, stderr } = await execute("npm", ["run", "test:live"], { env });
  expect([code, stderr]).toEqual([0, expect.stringMatching(/Tests: +17 passed/)]);
}, 300_000);
