import { Command, MemorySaver } from "@langchain/langgraph";
import { createGraph } from "deepseek-tool-loop";
import { serve, spyTool } from "../helpers.js";
import { loadThread } from "../fixtures/pinned-threads.mjs";
import { STORED, expectToResume } from "../stored-threads.js";

const thread = { configurable: { thread_id: "1" } };

test.each(STORED)("$file resumes", (stored) => expectToResume(stored, new MemorySaver()));

test("checkpoint-v1, paused for one call, resumes", async () => {
  const { spy, runs } = spyTool();
  const checkpointer = new MemorySaver();
  await loadThread("checkpoint-v1", checkpointer, "1");
  const graph = createGraph({ model: (await serve(["done"])).model, tools: [spy], approve: "interrupt", checkpointer });
  const [{ id }] = (await graph.getState(thread)).tasks[0].interrupts[0].value.calls;
  expect((await graph.invoke(new Command({ resume: [id] }), thread)).messages).toHaveLength(4);
  expect(runs).toEqual([{ n: 1 }]);
});
