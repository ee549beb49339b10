import { AIMessage } from "@langchain/core/messages";
import { Command, MemorySaver } from "@langchain/langgraph";
import { guardMiddleware } from "deepseek-tool-loop/agent";
import { createAgent } from "langchain";
import { z } from "zod";
import { createGraph } from "deepseek-tool-loop";
import { serve, spyTool, thread } from "../helpers.js";
import { loadThread, storedTools } from "../fixtures/pinned-threads.mjs";
import { IN_BOTH_MODES, expectToResume } from "../stored-threads.js";

test.each(IN_BOTH_MODES)("$file resumes, compact $compact", (stored) => expectToResume(stored, new MemorySaver()));

test("checkpoint-v1, paused for one call, resumes", async () => {
  const { spy, runs } = spyTool();
  const checkpointer = new MemorySaver();
  await loadThread("checkpoint-v1", checkpointer, "1");
  const graph = createGraph({ model: (await serve(["done"])).model, tools: [spy], approve: "interrupt", checkpointer });
  const [{ id }] = (await graph.getState(thread)).tasks[0].interrupts[0].value.calls;
  expect((await graph.invoke(new Command({ resume: [id] }), thread)).messages).toHaveLength(4);
  expect(runs).toEqual([{ n: 1 }]);
});

async function open(file, options) {
  const [ran, checkpointer, { model }] = [[], new MemorySaver(), await serve(() => "done")];
  await loadThread(file, checkpointer, "1");
  const given = { model, tools: storedTools(ran), checkpointer };
  return { ran, given, checkpointer, graph: createGraph({ ...given, approve: "interrupt", ...options }) };
}
const sendVerdict = (graph, ids) => graph.invoke(new Command({ resume: ids }), thread).catch(({ code }) => code);

test("a call of a version 1 thread that is edited now runs only by its new id", async () => {
  const { graph, ran } = await open("checkpoint-v1-approval");
  const { id, tool_calls: calls } = (await graph.getState(thread)).values.messages[1];
  const reply = new AIMessage({ id, content: "", tool_calls: calls.with(0, { ...calls[0], args: { n: 5000 } }) });
  await graph.updateState(thread, { messages: [reply] });
  expect([await sendVerdict(graph, ["a", "b"]), [...ran]]).toEqual(["invalid_options", []]);
  await sendVerdict(graph, [(await graph.getState(thread)).values.messages[1].tool_calls[0].id]);
  expect(ran).toEqual([5000]);
});

test("a call that was edited under version 2 is shown again, with a new id", async () => {
  const { graph, ran } = await open("checkpoint-v2-edited");
  const { calls } = (await sendVerdict(graph, ["a"])).__interrupt__[0].value;
  expect([await sendVerdict(graph, ["a"]), [...ran]]).toEqual(["invalid_options", []]);
  await sendVerdict(graph, [calls[0].id]);
  expect(ran).toEqual([5000]);
});

test.each(["v1", "v2"])("a %s pause takes a verdict under its interrupt's id", async (version) => {
  const { graph, ran } = await open(`checkpoint-${version}-approval`);
  await sendVerdict(graph, { [(await graph.getState(thread)).tasks[0].interrupts[0].id]: ["b"] });
  expect(ran).toEqual([2]);
});

test("version 2 keeps the user's own state", async () => {
  const stateSchema = z.object({ cart: z.array(z.string()).default(() => []) });
  const { graph } = await open("checkpoint-v2-own-state", { stateSchema });
  expect((await graph.invoke({ messages: "More." }, thread)).cart).toEqual(["tea"]);
});

test("a call that guardMiddleware 0.2.0 had started does not run again", async () => {
  const { given, ran } = await open("checkpoint-v2-agent-in-call");
  const { messages } = await createAgent({ ...given, middleware: [guardMiddleware()] }).invoke(null, thread);
  expect([messages[2].text, ran]).toEqual([expect.stringContaining("unknown"), [2]]);
});

test("a version 2 thread that has lost a checkpoint is refused; after one turn it needs only the latest", async () => {
  const [broken, upgraded] = [await open("checkpoint-v2-finished"), await open("checkpoint-v2-finished")];
  await upgraded.graph.invoke({ messages: "More." }, thread);
  for (const { checkpointer } of [broken, upgraded]) {
    const all = checkpointer.storage["1"][""];
    for (const id of Object.keys(all).toSorted().slice(0, -1)) delete all[id];
  }
  await expect(broken.graph.getState(thread)).rejects.toMatchObject({ code: "missing_checkpoint" });
  expect((await upgraded.graph.getState(thread)).values.messages).toHaveLength(7);
});
