// One turn, with approval and two calls with effects, fails at each of its writes in turn.
import { Command, MemorySaver, MessagesAnnotation, StateGraph } from "@langchain/langgraph";
import { createGraph } from "deepseek-tool-loop";
import { calls, serve, thread, toolOf } from "../helpers.js";
import { connect, keepLatest } from "../threads/savers.js";

const question = { role: "user", content: "Pay twice.", id: "question-1" };
const script = ({ messages }) =>
  messages.at(-1).content === question.content ? calls(["pay", { n: 1 }, "a"], ["pay", { n: 2 }, "b"]) : "done";
const fail = () => Promise.reject(new Error("The database is gone."));

/** Each is told of a write of the run that it is to break. */
const FAULTS = {
  "a crash before": (process) => ((process.isDead = true), fail()),
  "a crash after": (process, write) => write().then(() => ((process.isDead = true), fail())),
  "a failure of": () => fail(),
  "a lost answer to": (_process, write) => write().then(fail),
  "a stop at": (process, write) => (process.stop.abort(), write()),
  "a crash and a deletion of older checkpoints at": (process) => ((process.isDead = process.mustPrune = true), fail()),
  "a deletion of older checkpoints at": (_process, write, saver) => write().finally(() => keepLatest(saver)),
};

const FORMS = {
  default: (options) => createGraph(options),
  compact: (options) => createGraph({ ...options, compact: true }),
  subgraph: ({ checkpointer, ...options }) =>
    new StateGraph(MessagesAnnotation)
      .addNode("agent", createGraph(options))
      .addEdge("__start__", "agent")
      .compile({ checkpointer }),
};

/** The recipe of docs/graph.md, with a person who approves what they are shown. */
async function finishTurn(graph, approved, config) {
  const { values } = await graph.getState(thread);
  const isStored = values.messages?.some(({ id }) => id === question.id);
  const state = await graph.invoke(isStored ? null : { messages: [question] }, config);
  const shown = state.__interrupt__?.[0].value.calls;
  for (const { args } of shown ?? []) approved.add(args.n);
  return shown ? graph.invoke(new Command({ resume: shown.map(({ id }) => id) }), config) : state;
}

async function failAt(model, form, fault, then, number) {
  const [saver, approved, started, returned] = [new MemorySaver(), new Set(), [], []];
  const start = (process, checkpointer) => {
    const pay = toolOf("pay", async ({ n }) => {
      started.push([n, approved.has(n)]);
      await new Promise(setImmediate);
      if (!process.isDead) returned.push(`receipt ${n}`);
      return `receipt ${n}`;
    });
    return FORMS[form]({ model, tools: [pay], approve: "interrupt", checkpointer });
  };
  const first = { stop: new AbortController(), writes: 0 };
  const around = (write) =>
    first.isDead ? fail() : ++first.writes === number ? FAULTS[fault](first, write, saver) : write();
  const graph = start(first, connect(saver, around));
  await finishTurn(graph, approved, { ...thread, signal: first.stop.signal }).catch(() => {});
  if (first.mustPrune) keepLatest(saver);
  const writes = first.writes;
  first.writes = Infinity;

  const next = first.isDead ? start({}, connect(saver)) : graph;
  if (then === "a resume") await finishTurn(next, approved, thread);
  if (then === "a new question") await next.invoke({ messages: "And now?" }, thread);
  const { messages } = (await next.getState(thread)).values;
  const texts = messages.map(({ text }) => text);
  // The process may die between a tool's return and the write of its result.
  const unknown = first.isDead ? texts.filter((text) => text.includes("outcome is unknown")).length : 0;

  expect(messages).toBeValidHistory();
  expect({
    number,
    unapproved: started.filter(([, wasApproved]) => !wasApproved),
    repeated: started.length - new Set(started.map(([n]) => n)).size,
    lost: returned.filter((receipt) => !texts.includes(receipt)).slice(Math.min(unknown, 1)),
    last: texts.at(-1),
  }).toEqual({ number, unapproved: [], repeated: 0, lost: [], last: "done" });
  return writes;
}

const PLAIN_FAULTS = Object.keys(FAULTS).filter((fault) => !/deletion|after|lost/.test(fault));
const SWEEPS = [
  ["default", Object.keys(FAULTS), ["a resume", "a new question"]],
  ["compact", PLAIN_FAULTS, ["a resume", "a new question"]],
  ["subgraph", PLAIN_FAULTS, ["a resume"]],
];

test("whichever write goes wrong, no call runs twice or unapproved, and no result is lost", async () => {
  const { model } = await serve(script);
  // Together, since each crash is followed by a wait for the lock to expire.
  const cases = [];
  for (const [form, faults, endings] of SWEEPS) {
    const writes = await failAt(model, form, faults[0], "a resume", 0);
    expect(writes).toBeGreaterThan(20);
    for (const [fault, then] of faults.flatMap((fault) => endings.map((then) => [fault, then]))) {
      const atEachWrite = Array.from({ length: writes }, (_, index) =>
        failAt(model, form, fault, then, index + 1).then(
          () => [],
          (error) => `${form}: ${fault} write ${index + 1}, then ${then}: ${error.message}`,
        ),
      );
      cases.push(...atEachWrite);
      await Promise.race(atEachWrite);
    }
  }
  expect((await Promise.all(cases)).flat()).toEqual([]);
}, 180_000);
